#include "host/scene/bounds.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

namespace tiletrace {
namespace {

template <class GetBox>
Box merge_boxes(size_t count, size_t grain_size, const GetBox& get_box) {
  return tbb::parallel_reduce(
      tbb::blocked_range<size_t>(0, count, grain_size), Box{},
      [&](const tbb::blocked_range<size_t>& range, Box box) {
        for (size_t i = range.begin(); i != range.end(); ++i) box = merge(box, get_box(i));
        return box;
      },
      [](const Box& a, const Box& b) { return merge(a, b); });
}

// Half the size of the transformed unit sphere's bounds.
Vec3 get_sphere_extent(const Transform& to_world) {
  const Vec3 squares = to_world.x * to_world.x + to_world.y * to_world.y + to_world.z * to_world.z;
  return {sqrtf(squares.x), sqrtf(squares.y), sqrtf(squares.z)};
}

}  // namespace

uint64_t count_triangles(const Shape& shape) {
  uint64_t count = 0;
  for (const Mesh& mesh : shape.meshes) count += mesh.triangles.size();
  return count;
}

uint64_t count_capsules(const Shape& shape) {
  uint64_t count = 0;
  for (const Mesh& mesh : shape.meshes) count += mesh.capsules.size();
  return count;
}

Box compute_capsule_bounds(const Mesh& mesh, size_t index, const Transform& to_world) {
  const auto [first, second] = mesh.capsules[index];
  const Vec3 start = transform_point(to_world, mesh.positions[first]);
  const Vec3 end = transform_point(to_world, mesh.positions[second]);
  const Vec3 extent = get_sphere_extent(to_world) * (mesh.radii.empty() ? 0 : mesh.radii[first]);
  return {min(start, end) - extent, max(start, end) + extent};
}

Box compute_bounds(const Shape& shape, const Transform& to_world) {
  const Vec3 extent = get_sphere_extent(to_world);
  Box sphere_bounds;
  for (const Sphere& sphere : shape.spheres) {
    const Vec3 center = transform_point(to_world, sphere.center);
    sphere_bounds =
        merge(sphere_bounds, {center - extent * sphere.radius, center + extent * sphere.radius});
  }
  const Box mesh_bounds = merge_boxes(shape.meshes.size(), 1, [&](size_t m) {
    const Mesh& mesh = shape.meshes[m];
    if (!mesh.capsules.empty()) {
      return merge_boxes(mesh.capsules.size(), 8192,
                         [&](size_t i) { return compute_capsule_bounds(mesh, i, to_world); });
    }
    return merge_boxes(mesh.triangles.size(), 8192, [&](size_t i) {
      Box box;
      for (const uint32_t vertex : mesh.triangles[i]) {
        box = merge(box, transform_point(to_world, mesh.positions[vertex]));
      }
      return box;
    });
  });
  return merge(mesh_bounds, sphere_bounds);
}

Box transform_box(const Transform& to_world, const Box& box) {
  if (is_empty(box)) return box;
  const Transform absolute{abs(to_world.x), abs(to_world.y), abs(to_world.z), abs(to_world.origin)};
  const Vec3 error =
      transform_point(absolute, max(abs(box.low), abs(box.high))) * (8 * kMachineEpsilon);
  const Vec3 half_extent = transform_vector(absolute, (box.high - box.low) * 0.5F) + error;
  const Vec3 centroid = transform_point(to_world, get_center(box));
  return {centroid - half_extent, centroid + half_extent};
}

bool is_heavily_instanced(const Scene& scene) {
  constexpr uint64_t kMaxExactTriangleCount = 50'000'000;
  constexpr uint64_t kTrianglesPerSphere = 12;  // so that spheres switch to boxes when cubes do
  std::vector<uint64_t> triangle_counts;
  triangle_counts.reserve(scene.shapes.size());
  for (const Shape& shape : scene.shapes) {
    triangle_counts.push_back(count_triangles(shape) + count_capsules(shape) +
                              kTrianglesPerSphere * shape.spheres.size());
  }
  uint64_t instanced_triangle_count = 0;
  for (const Instance& instance : scene.instances)
    instanced_triangle_count += triangle_counts[instance.shape];
  return instanced_triangle_count > kMaxExactTriangleCount;
}

Box compute_bounds(const Scene& scene) {
  std::vector<Box> boxes;
  if (is_heavily_instanced(scene)) {
    for (const Shape& shape : scene.shapes) boxes.push_back(compute_bounds(shape));
  }
  Box box = merge_boxes(scene.instances.size(), 1, [&](size_t i) {
    const Instance& instance = scene.instances[i];
    if (!instance.is_visible) return Box{};
    return boxes.empty() ? compute_bounds(scene.shapes[instance.shape], instance.to_world)
                         : transform_box(instance.to_world, boxes[instance.shape]);
  });
  for (const Sphere& sphere : scene.spheres) {
    box = merge(box, {sphere.center - splat(sphere.radius), sphere.center + splat(sphere.radius)});
  }
  return box;
}

}  // namespace tiletrace
