#include "host/batch/export/bop_model.h"

#include <algorithm>
#include <span>

#include "host/batch/export/mesh_ply.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The exact diameter takes quadratic time. This is the largest distance between the two extreme
// vertices along a direction, over a grid on three faces of a cube. Every axis is within 10 degrees
// of such a direction.
float estimate_diameter(std::span<const Vec3> positions) {
  constexpr size_t kGridSize = 9;
  if (positions.empty()) return 0;
  std::array<float, 3 * kGridSize * kGridSize> distances{};
  for_each_index(distances.size(), 1, [&](size_t i) {
    const auto get_coordinate = [](size_t cell) {
      return 2 * static_cast<float>(cell % kGridSize) / (kGridSize - 1) - 1;
    };
    const float u = get_coordinate(i / 3);
    const float v = get_coordinate(i / 3 / kGridSize);
    const Vec3 direction = std::array{Vec3{1, u, v}, Vec3{u, 1, v}, Vec3{u, v, 1}}[i % 3];
    const auto [first, last] = std::ranges::minmax(
        positions, {}, [direction](Vec3 position) { return dot(position, direction); });
    distances[i] = length(last - first);
  });
  return std::ranges::max(distances);
}

// Points and lines become vertices without faces.
void append_capsule_vertices(Mesh& target, const Mesh& source, const Transform& transform) {
  std::vector<bool> is_appended(source.positions.size());
  for (const auto& capsule : source.capsules) {
    for (const uint32_t vertex : capsule) {
      if (is_appended[vertex]) continue;
      is_appended[vertex] = true;
      target.positions.push_back(transform_point(transform, source.positions[vertex]));
    }
  }
}

}  // namespace

// Gram-Schmidt orthonormalization. A reflection becomes a negative scale along z.
RigidDecomposition decompose_transform(const Transform& to_world) {
  const Vec3 x = normalize(to_world.x);
  const Vec3 z = normalize(cross(x, normalize(to_world.y)));
  const Transform pose{x, cross(z, x), z, to_world.origin};
  const auto convert_axis = [&pose](Vec3 axis) {
    return transform_transposed(pose, axis) * kMillimetersPerUnit;
  };
  return {{convert_axis(to_world.x), convert_axis(to_world.y), convert_axis(to_world.z)}, pose};
}

BopModel make_bop_model(const Scene& scene, const LabeledObject& object) {
  const Transform from_world =
      decompose_transform(object.to_world).to_model * inverse(object.to_world);
  Mesh mesh;
  for (const uint32_t index : object.instances) {
    const Instance& instance = scene.instances[index];
    for (const Mesh& source : scene.shapes[instance.shape].meshes) {
      const Transform to_model = from_world * instance.to_world;
      append_mesh(mesh, source, to_model);
      append_capsule_vertices(mesh, source, to_model);
    }
  }
  BopModel model{.ply = encode_ply(mesh), .diameter = estimate_diameter(mesh.positions)};
  for (const Vec3 position : mesh.positions) model.bounds = merge(model.bounds, position);
  return model;
}

}  // namespace tiletrace
