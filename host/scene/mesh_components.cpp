#include "host/scene/mesh_components.h"

#include <cmath>

#include "host/scene/surface_samples.h"
#include "host/scene/transform_scene.h"
#include "host/scene/weld.h"

namespace tiletrace {
namespace {

// The world-space normals of the faces around a welded vertex.
struct VertexNormals {
  Vec3 first{0, 0, 0};
  Vec3 sum{0, 0, 0};     // weighted by angle
  float min_cosine = 1;  // between `sum` and a face normal
  const ComponentOffset* offset = nullptr;

  // The normals of faces that are stored twice with opposite winding would cancel.
  bool is_opposite(Vec3 normal) const { return dot(normal, first) < -0.999F; }
};

// Calls body(welded vertex, face normal, angle) for each corner of the component's triangles.
template <class Body>
void for_each_corner(const Mesh& mesh, const MeshComponents& components,
                     const ComponentOffset& offset, const Body& body) {
  const float sign = swaps_handedness(offset.to_world) ? -1.0F : 1.0F;
  for (const uint32_t triangle : components.triangles[offset.component]) {
    const TrianglePoints points = get_points(mesh, triangle, offset.to_world);
    const Vec3 normal = normalize_or(compute_area_vector(points) * sign, {});
    for (int i = 0; i < 3 && normal != splat(0); ++i) {
      const float cosine = dot(normalize_or(points[(i + 1) % 3] - points[i], {}),
                               normalize_or(points[(i + 2) % 3] - points[i], {}));
      body(components.welded_vertices[mesh.triangles[triangle][i]], normal,
           std::acos(clamp(cosine, -1, 1)));
    }
  }
}

}  // namespace

MeshComponents find_components(const Mesh& mesh, size_t max_component_count) {
  MeshComponents result;
  result.welded_vertices = weld_vertices(mesh.positions.size(), [&](size_t i) {
    return std::array{mesh.positions[i].x, mesh.positions[i].y, mesh.positions[i].z};
  });
  const std::vector<uint32_t>& welded = result.welded_vertices;
  DisjointSets sets;
  sets.reset(welded.size());
  for (const auto& [a, b, c] : mesh.triangles) {
    sets.merge_sets(welded[a], welded[b]);
    sets.merge_sets(welded[a], welded[c]);
  }
  std::vector<uint32_t> root_components(welded.size(), kInvalidIndex);
  uint32_t component_count = 0;
  for (const auto& triangle : mesh.triangles) {
    uint32_t& component = root_components[sets.find_root(welded[triangle[0]])];
    if (component == kInvalidIndex) component = component_count++;
    result.triangle_components.push_back(component);
  }
  if (component_count > max_component_count) {
    component_count = 1;
    result.triangle_components.assign(mesh.triangles.size(), 0);
  }
  result.triangles.resize(component_count);
  for (uint32_t i = 0; i < mesh.triangles.size(); ++i)
    result.triangles[result.triangle_components[i]].push_back(i);
  return result;
}

void offset_components(Mesh& mesh, const MeshComponents& components,
                       const std::vector<ComponentOffset>& offsets) {
  constexpr float kMinCosine = 0.25F;  // limits the displacement of a sharp corner
  std::vector<VertexNormals> vertices(mesh.positions.size());
  // Components share no vertices.
  for_each_index(offsets.size(), 1, [&](size_t i) {
    for_each_corner(mesh, components, offsets[i], [&](uint32_t index, Vec3 normal, float angle) {
      VertexNormals& vertex = vertices[index];
      if (vertex.offset == nullptr) vertex = {.first = normal, .offset = &offsets[i]};
      if (!vertex.is_opposite(normal)) vertex.sum += normal * angle;
    });
    for_each_corner(mesh, components, offsets[i], [&](uint32_t index, Vec3 normal, float) {
      VertexNormals& vertex = vertices[index];
      if (vertex.is_opposite(normal)) return;
      vertex.min_cosine = min(vertex.min_cosine, dot(normal, normalize_or(vertex.sum, normal)));
    });
  });
  for_each_index(vertices.size(), 4096, [&](size_t i) {
    const VertexNormals& vertex = vertices[components.welded_vertices[i]];
    if (vertex.offset == nullptr) return;
    const Vec3 displacement = normalize_or(vertex.sum, vertex.first) *
                              (vertex.offset->distance / max(vertex.min_cosine, kMinCosine));
    const Vec3 position =
        mesh.positions[i] + transform_vector(inverse(vertex.offset->to_world), displacement);
    if (is_finite(position)) mesh.positions[i] = position;
  });
}

}  // namespace tiletrace
