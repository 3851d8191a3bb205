// The connected components of a mesh, and their displacement along its normals.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// Triangles are connected if they share a vertex position.
struct MeshComponents {
  std::vector<uint32_t> welded_vertices;         // see weld_vertices
  std::vector<uint32_t> triangle_components;     // by triangle
  std::vector<std::vector<uint32_t>> triangles;  // by component
};

constexpr size_t kMaxComponentsPerMesh = 16384;

// A mesh with more than `max_component_count` components is treated as one component.
MeshComponents find_components(const Mesh& mesh, size_t max_component_count);

struct ComponentOffset {
  uint32_t component = 0;
  Transform to_world;  // defines the space of `distance`
  float distance = 0;
};

// Moves the faces of each listed component toward their front side, without opening cracks.
void offset_components(Mesh& mesh, const MeshComponents& components,
                       const std::vector<ComponentOffset>& offsets);

}  // namespace tiletrace
