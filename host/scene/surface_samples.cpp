#include "host/scene/surface_samples.h"

#include <algorithm>
#include <cmath>

#include "host/scene/transform_scene.h"

namespace tiletrace {
namespace {

// The additive recurrence of an irrational `step`, which has low discrepancy in [0, 1).
double get_recurrence_value(size_t index, double step) {
  const double value = 0.5 + static_cast<double>(index) * step;
  return value - std::floor(value);
}

// A point of the R2 sequence, contracted toward the centroid so that it is never on an edge.
Vec3 get_interior_point(const TrianglePoints& points, size_t index) {
  auto u = static_cast<float>(get_recurrence_value(index, 0.7548776662));
  auto v = static_cast<float>(get_recurrence_value(index, 0.5698402910));
  if (u + v > 1) {
    u = 1 - u;
    v = 1 - v;
  }
  return points[0] + (points[1] - points[0]) * (0.05F + 0.85F * u) +
         (points[2] - points[0]) * (0.05F + 0.85F * v);
}

}  // namespace

WorldTriangle make_world_triangle(const Scene& scene, const TriangleId& id) {
  const Transform& to_world = scene.instances[id.instance].to_world;
  TrianglePoints points = get_points(get_mesh(scene, id), id.triangle, to_world);
  if (swaps_handedness(to_world)) std::swap(points[1], points[2]);
  return {id, points, normalize_or(compute_area_vector(points), {})};
}

bool contains_projection(const WorldTriangle& triangle, Vec3 point) {
  for (int i = 0; i < 3; ++i) {
    const Vec3 start = triangle.points[i];
    const Vec3 edge = triangle.points[(i + 1) % 3] - start;
    if (!(dot(cross(triangle.normal, edge), point - start) >= 0)) return false;
  }
  return true;
}

double sample_surface(const Scene& scene, const SurfaceRegion& region, SampleDensity density,
                      size_t sample_count, std::vector<SurfaceSample>& samples) {
  constexpr size_t kCandidatesPerSample = 8;
  if (region.instances.empty()) return 0;
  const Mesh& mesh = get_mesh(scene, {region.instances[0], region.mesh});
  const size_t triangle_count =
      region.triangles.empty() ? mesh.triangles.size() : region.triangles.size();
  const size_t total_count = triangle_count * region.instances.size();
  const size_t candidate_count = std::min(
      total_count, sample_count * (density == SampleDensity::PerArea ? kCandidatesPerSample : 1));
  if (candidate_count == 0) return 0;

  std::vector<std::pair<TriangleId, double>> candidates;  // with the cumulative weight
  candidates.reserve(candidate_count);
  double area_sum = 0;
  for (size_t i = 0; i < candidate_count; ++i) {
    // The jitter within each stratum avoids aliasing with the period of a mesh or its instances.
    const size_t begin = i * total_count / candidate_count;
    const size_t end = (i + 1) * total_count / candidate_count;
    const auto stratum_size = static_cast<double>(end - begin);
    const size_t index =
        begin + static_cast<size_t>(stratum_size * get_recurrence_value(i, 0.6180339887));
    const auto triangle = static_cast<uint32_t>(index % triangle_count);
    const TriangleId id{region.instances[index / triangle_count], region.mesh,
                        region.triangles.empty() ? triangle : region.triangles[triangle]};
    const float area = length(
        compute_area_vector(get_points(mesh, id.triangle, scene.instances[id.instance].to_world)));
    if (!std::isnormal(area)) continue;
    area_sum += area;
    candidates.emplace_back(id, density == SampleDensity::PerArea
                                    ? area_sum
                                    : static_cast<double>(candidates.size() + 1));
  }
  for (size_t i = 0, next = 0; i < sample_count && !candidates.empty(); ++i) {
    const double fraction = (static_cast<double>(i) + 0.5) / static_cast<double>(sample_count);
    while (candidates[next].second < fraction * candidates.back().second) ++next;
    const WorldTriangle triangle = make_world_triangle(scene, candidates[next].first);
    const Vec3 position = get_interior_point(triangle.points, i);
    if (triangle.normal != splat(0) && is_finite(position)) samples.push_back({triangle, position});
  }
  return area_sum * static_cast<double>(total_count) / static_cast<double>(candidate_count);
}

std::vector<std::vector<uint32_t>> group_instances_by_shape(const Scene& scene) {
  std::vector<std::vector<uint32_t>> instances(scene.shapes.size());
  for (uint32_t i = 0; i < scene.instances.size(); ++i)
    instances[scene.instances[i].shape].push_back(i);
  return instances;
}

size_t count_meshes(const Scene& scene) {
  size_t count = 0;
  for (const Shape& shape : scene.shapes) count += shape.meshes.size();
  return count;
}

}  // namespace tiletrace
