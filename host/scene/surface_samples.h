// World-space triangles of a Scene, and deterministic sample points on them.
#pragma once

#include <compare>
#include <span>

#include "host/scene/scene.h"

namespace tiletrace {

struct TriangleId {
  uint32_t instance = 0;
  uint32_t mesh = 0;  // index within the instance's shape
  uint32_t triangle = 0;
  auto operator<=>(const TriangleId&) const = default;  // NOLINT(modernize-use-nullptr)
};

using TrianglePoints = std::array<Vec3, 3>;

inline const Mesh& get_mesh(const Scene& scene, const TriangleId& id) {
  return scene.shapes[scene.instances[id.instance].shape].meshes[id.mesh];
}

inline TrianglePoints get_points(const Mesh& mesh, size_t triangle, const Transform& to_world) {
  const auto [a, b, c] = mesh.triangles[triangle];
  return {transform_point(to_world, mesh.positions[a]),
          transform_point(to_world, mesh.positions[b]),
          transform_point(to_world, mesh.positions[c])};
}

// The normal of the counterclockwise side, with the triangle's area as its length.
inline Vec3 compute_area_vector(const TrianglePoints& points) {
  return cross(points[1] - points[0], points[2] - points[0]) * 0.5F;
}

// A triangle in world space.
struct WorldTriangle {
  TriangleId id;
  TrianglePoints points;
  Vec3 normal;  // of the front face; zero for a degenerate triangle
};

WorldTriangle make_world_triangle(const Scene& scene, const TriangleId& id);

// Whether the projection of `point` along the triangle's normal is in the triangle.
bool contains_projection(const WorldTriangle& triangle, Vec3 point);

struct SurfaceSample {
  WorldTriangle triangle;
  Vec3 position;  // in the triangle's interior
};

enum class SampleDensity : uint8_t { PerArea, PerTriangle };

// A part of one mesh, in some instances of its shape.
struct SurfaceRegion {
  std::span<const uint32_t> instances;
  uint32_t mesh = 0;
  std::span<const uint32_t> triangles;  // empty: all
};

// Appends up to `sample_count` stratified samples, in time proportional to sample_count.
// Degenerate and non-finite triangles get none. Returns an estimate of the region's total area.
double sample_surface(const Scene& scene, const SurfaceRegion& region, SampleDensity density,
                      size_t sample_count, std::vector<SurfaceSample>& samples);

// The indices of each shape's instances.
std::vector<std::vector<uint32_t>> group_instances_by_shape(const Scene& scene);

// The number of meshes in all shapes.
size_t count_meshes(const Scene& scene);

}  // namespace tiletrace
