#include "host/scene/extreme_points.h"

#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene/visibility.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kChunkSize = 16384;
constexpr Transform kIdentity;

struct Extreme {
  float distance = -kLargeFloat;  // along the direction
  Vec3 point{0, 0, 0};
};

// The sphere is in the space of `to_world`, which may scale it to an ellipsoid.
Vec3 get_extreme_offset(const Transform& to_world, float radius, Vec3 direction) {
  const Vec3 local = normalize_or(transform_transposed(to_world, direction), splat(0));
  return transform_vector(to_world, local * radius);
}

Vec3 get_extreme_corner(const Box& box, Vec3 direction) {
  const auto get_coordinate = [&](int axis) {
    return direction[axis] > 0 ? box.high[axis] : box.low[axis];
  };
  return {get_coordinate(0), get_coordinate(1), get_coordinate(2)};
}

}  // namespace

ExtremePointSearch::ExtremePointSearch(const Scene& scene, const Box& bounds) : bounds_(bounds) {
  if (!scene.animated_bounds && !is_heavily_instanced(scene)) add_geometry(scene);
}

void ExtremePointSearch::add_geometry(const Scene& scene) {
  const auto list_spheres = [&scene](const std::vector<Sphere>& spheres, std::vector<Chunk>& list) {
    for (const Sphere& sphere : spheres) {
      if (is_visible(scene, sphere))
        list.push_back({&kIdentity, {&sphere.center, 1}, {&sphere.radius, 1}});
    }
  };
  std::vector<std::vector<Chunk>> shape_chunks(scene.shapes.size());
  for_each_index(shape_chunks.size(), 1, [&](size_t index) {
    for (const Mesh& mesh : scene.shapes[index].meshes) {
      if (!is_visible(scene, mesh)) continue;
      for (size_t first = 0; first < mesh.positions.size(); first += kChunkSize) {
        const size_t count = std::min(kChunkSize, mesh.positions.size() - first);
        Chunk chunk{&kIdentity, std::span(mesh.positions).subspan(first, count)};
        if (!mesh.radii.empty()) chunk.radii = std::span(mesh.radii).subspan(first, count);
        shape_chunks[index].push_back(chunk);
      }
    }
    list_spheres(scene.shapes[index].spheres, shape_chunks[index]);
  });
  for (const Instance& instance : scene.instances) {
    if (!instance.is_visible) continue;
    for (const Chunk& chunk : shape_chunks[instance.shape])
      chunks_.emplace_back(chunk).to_world = &instance.to_world;
  }
  list_spheres(scene.spheres, chunks_);
}

std::vector<Vec3> ExtremePointSearch::find_points(std::span<const Vec3> directions) const {
  Box padded = bounds_;
  pad_bounds(padded);
  const size_t count = directions.size();
  std::vector<Extreme> extremes(chunks_.size() * count);
  for_each_index(chunks_.size(), 4, [&](size_t index) {
    const auto& [to_world, positions, radii] = chunks_[index];
    for (size_t i = 0; i < positions.size(); ++i) {
      const Vec3 center = transform_point(*to_world, positions[i]);
      if (max_component(max(padded.low - center, center - padded.high)) > 0) continue;
      for (size_t j = 0; j < count; ++j) {
        const Vec3 point = radii.empty()
                               ? center
                               : center + get_extreme_offset(*to_world, radii[i], directions[j]);
        const float distance = dot(point - padded.low, directions[j]);
        Extreme& extreme = extremes[index * count + j];
        if (distance > extreme.distance) extreme = {distance, point};
      }
    }
  });
  std::vector<Vec3> points(count);
  for (size_t j = 0; j < count; ++j) {
    Extreme best{.point = get_extreme_corner(bounds_, directions[j])};
    for (size_t i = j; i < extremes.size(); i += count) {
      if (extremes[i].distance > best.distance) best = extremes[i];
    }
    points[j] = best.point;
  }
  return points;
}

}  // namespace tiletrace
