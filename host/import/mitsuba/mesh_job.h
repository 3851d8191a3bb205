// Loads one shape's mesh, with the same normals and orientation as in Mitsuba.
#pragma once

#include <functional>

#include "host/scene/scene.h"
#include "host/support/error.h"

namespace tiletrace::mitsuba {

struct MeshJob {
  Location location;
  std::function<Mesh()> load;
  Transform to_world;
  uint32_t material = 0;
  bool is_built_in = false;  // flat without normals, and not flipped by a reflection
  bool face_normals = false;
  bool flip_normals = false;
  bool keeps_colors = false;
  bool flip_v = false;
  bool is_grouped = false;  // shares its instances with other meshes

  uint32_t shape_index = 0;  // in Scene::shapes
  uint32_t mesh_index = 0;
  uint32_t node = kInvalidIndex;  // in Scene::nodes, unless is_grouped
};

// Sets job.to_world to the identity if the vertices had to be transformed.
Mesh load_mesh(MeshJob& job);

// Whether the transform preserves angles: rotation, reflection, translation and uniform scale.
bool is_similarity(const Transform& transform);

// The built-in shapes, with the same UVs and tangents as in Mitsuba.
Mesh make_rectangle();  // -1 to 1 in x and y, facing +z
Mesh make_cube();       // -1 to 1
Mesh make_disk();       // radius 1, facing +z
Mesh make_cylinder();   // radius 1, from z = 0 to 1, open at both ends

Mesh read_serialized_mesh(const std::filesystem::path& path, uint32_t shape_index);

}  // namespace tiletrace::mitsuba
