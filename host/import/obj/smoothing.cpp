// Vertex normals within smoothing groups.
#include <algorithm>
#include <atomic>

#include "host/import/mesh/common.h"
#include "host/import/obj/geometry.h"

namespace tiletrace::obj {
namespace {

// Sums are in fixed point, so they are independent of thread order.
using FixedPointSum = std::array<int64_t, 3>;
constexpr float kFixedPointScale = 0x1p28F;

void add_triangle(const std::array<Vec3, 3>& points, const TriangleIndices& vertices,
                  ZeroedBuffer<FixedPointSum>& sums) {
  const std::array<Vec3, 3> normals = compute_corner_normals(points);
  for (int k = 0; k < 3; ++k) {
    for (int axis = 0; axis < 3; ++axis) {
      std::atomic_ref(sums[vertices[k]][axis])
          .fetch_add(static_cast<int64_t>(normals[k][axis] * kFixedPointScale),
                     std::memory_order_relaxed);
    }
  }
}

}  // namespace

void add_smooth_normals(Geometry& geometry) {
  if (geometry.smoothing_groups.empty()) return;
  Attributes& attributes = geometry.attributes;
  // One vertex for each position and smoothing group, regardless of materials and UVs.
  ZeroedBuffer<Corner> keys(geometry.corners.size());
  for_each_item(keys.size(), [&](size_t i) {
    keys[i] = {geometry.corners[i].position, geometry.smoothing_groups[i / 3], 0};
  });
  const WeldResult welded = weld_corners(keys);
  keys = {};
  const size_t file_normal_count = attributes.normals.size();

  ZeroedBuffer<FixedPointSum> sums(welded.vertices.size());
  for_each_item(welded.triangles.size(), [&](size_t i) {
    if (geometry.smoothing_groups[i] == 0) return;
    std::array<Vec3, 3> points;
    for (int k = 0; k < 3; ++k) {
      Corner& corner = geometry.corners[3 * i + k];
      points[k] = attributes.positions[corner.position];
      if (corner.normal == kInvalidIndex)
        corner.normal = file_normal_count + welded.triangles[i][k];
    }
    if (std::ranges::all_of(points, is_valid_position))
      add_triangle(points, welded.triangles[i], sums);
  });

  ZeroedBuffer<Vec3> normals(file_normal_count + sums.size());
  for_each_item(file_normal_count, [&](size_t i) { normals[i] = attributes.normals[i]; });
  for_each_item(sums.size(), [&](size_t i) {
    const auto [x, y, z] = sums[i];
    const Vec3 sum = Vec3{float(x), float(y), float(z)} * (1 / kFixedPointScale);
    // Faces stored twice with opposite winding cancel, and then stay flat.
    normals[file_normal_count + i] = length(sum) > 1e-4F ? normalize(sum) : splat(0);
  });
  attributes.normals = std::move(normals);
}

}  // namespace tiletrace::obj
