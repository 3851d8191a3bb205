#include "host/scene/coplanar_overlaps.h"

#include <algorithm>
#include <mutex>

namespace tiletrace {
namespace {

constexpr size_t kMaxOverlapsPerProbe = 32;

// The distance along `normal` within which surfaces coincide. The first term covers coordinates
// that were stored with six decimal digits, and the second the rounding of a rotation.
float compute_tolerance(Vec3 magnitudes, Vec3 normal) {
  return 0x1p-17F * dot(magnitudes, abs(normal)) + 0x1p-21F * max_component(magnitudes);
}

// Exceeds the tolerance by more than the ray offsets of renderer/geometry/surface.h, which are at
// most about 54 * 2^-24 of the magnitude.
float compute_separation(Vec3 magnitudes, Vec3 normal) {
  return 2 * compute_tolerance(magnitudes, normal) + 0x1p-18F * max_component(magnitudes);
}

bool can_differ_in_color(const Scene& scene, const WorldTriangle& a, const WorldTriangle& b) {
  const Mesh& mesh_a = get_mesh(scene, a.id);
  const Mesh& mesh_b = get_mesh(scene, b.id);
  if (mesh_a.material != mesh_b.material) return true;
  const Material& material = scene.materials[mesh_a.material];
  return &mesh_a != &mesh_b && (material.vertex_colors || material.color.texture != kInvalidIndex);
}

bool has_coplanar_overlap(const SurfaceSample& probe, const WorldTriangle& other, Vec3 magnitudes) {
  const float probe_area = length(compute_area_vector(probe.triangle.points));
  const bool is_probe_smaller = probe_area < length(compute_area_vector(other.points));
  const WorldTriangle& smaller = is_probe_smaller ? probe.triangle : other;
  const WorldTriangle& larger = is_probe_smaller ? other : probe.triangle;
  const float tolerance = compute_tolerance(magnitudes, larger.normal);
  return std::ranges::all_of(smaller.points, [&](Vec3 point) {
    return fabsf(dot(point - larger.points[0], larger.normal)) <= tolerance;
  });
}

// Rounding can move a point of a very thin triangle into an adjacent triangle.
bool is_sliver(const TrianglePoints& points) {
  const auto [a, b, c] = points;
  const float longest_edge = max(length(b - a), max(length(c - b), length(a - c)));
  const float magnitude = max_component(max(abs(a), max(abs(b), abs(c))));
  return length(compute_area_vector(points)) < 0x1p-18F * magnitude * longest_edge;
}

}  // namespace

std::vector<SurfaceSample> make_overlap_probes(const Scene& scene,
                                               std::span<const SurfaceRegion> regions) {
  constexpr size_t kTotalProbeCount = 4096;
  constexpr size_t kMinProbeCount = 4;
  constexpr size_t kMaxProbeCount = 256;
  std::vector<SurfaceSample> probes;
  for (const SurfaceRegion& region : regions) {
    const size_t count =
        std::clamp(kTotalProbeCount / regions.size(), kMinProbeCount, kMaxProbeCount);
    for (const SampleDensity density : {SampleDensity::PerArea, SampleDensity::PerTriangle})
      sample_surface(scene, region, density, count / 2, probes);
  }
  return probes;
}

std::vector<CoplanarOverlap> find_coplanar_overlaps(const Scene& scene,
                                                    const TriangleSearch& search,
                                                    std::span<const SurfaceSample> probes,
                                                    Facing facing,
                                                    const TriangleSearch::MeshFilter& is_included) {
  constexpr float kMinCosine = 0.99F;
  const float sign = facing == Facing::Same ? 1.0F : -1.0F;
  std::vector<Box> boxes;
  boxes.reserve(probes.size());
  for (const SurfaceSample& probe : probes) {
    const Vec3 magnitudes = search.get_coordinate_magnitudes(probe.triangle.id);
    const Vec3 radius = splat(TriangleSearch::kRelativeRadius * max_component(magnitudes));
    boxes.push_back({probe.position - radius, probe.position + radius});
  }
  std::mutex mutex;
  std::vector<std::vector<CoplanarOverlap>> probe_overlaps(probes.size());
  search.visit_triangles(boxes, is_included, [&](uint32_t index, const WorldTriangle& other) {
    const SurfaceSample& probe = probes[index];
    if (sign * dot(probe.triangle.normal, other.normal) < kMinCosine) return;
    if (!can_differ_in_color(scene, probe.triangle, other)) return;
    if (!contains_projection(other, probe.position) || is_sliver(probe.triangle.points)) return;
    const Vec3 magnitudes = max(search.get_coordinate_magnitudes(probe.triangle.id),
                                search.get_coordinate_magnitudes(other.id));
    if (!has_coplanar_overlap(probe, other, magnitudes)) return;
    const CoplanarOverlap overlap{
        {probe.triangle.id, other.id}, compute_separation(magnitudes, other.normal), index};
    // Keeping the lowest ids makes the result independent of thread timing.
    const std::scoped_lock lock(mutex);
    std::vector<CoplanarOverlap>& list = probe_overlaps[index];
    list.insert(std::ranges::lower_bound(list, overlap.triangles, {}, &CoplanarOverlap::triangles),
                overlap);
    if (list.size() > kMaxOverlapsPerProbe) list.pop_back();
  });
  std::vector<CoplanarOverlap> overlaps;
  for (const auto& list : probe_overlaps) overlaps.insert(overlaps.end(), list.begin(), list.end());
  return overlaps;
}

std::vector<CoplanarOverlap> find_mesh_overlaps(const Scene& scene, const TriangleSearch& search,
                                                Facing facing) {
  const auto shape_instances = group_instances_by_shape(scene);
  std::vector<SurfaceRegion> regions;
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    for (uint32_t mesh = 0; mesh < scene.shapes[shape].meshes.size(); ++mesh)
      regions.push_back({shape_instances[shape], mesh, {}});
  }
  return find_coplanar_overlaps(scene, search, make_overlap_probes(scene, regions), facing,
                                [](const Mesh&) { return true; });
}

}  // namespace tiletrace
