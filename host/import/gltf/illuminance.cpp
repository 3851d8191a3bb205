// Each point or spot light is measured on the surfaces within a radius that excludes the distant
// parts of backdrops. The measurements are averaged, weighted by intensity.
#include "host/import/gltf/illuminance.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "host/scene/surface_samples.h"
#include "host/support/parallel.h"
#include "renderer/math/ray.h"

namespace tiletrace::gltf {
namespace {

// The sampled triangles of one mesh in one instance.
struct Part {
  std::vector<TrianglePoints> triangles;
  double area_scale = 1;  // the number of triangles that each sample represents
  Box bounds;
};

// A triangle that is small relative to its distance from a light.
struct Patch {
  Vec3 center;
  double distance = 0;
  double area = 0;
  double solid_angle = 0;
};

using WeightedValues = std::vector<std::pair<double, double>>;  // value and weight

// Returns 0 if `values` is empty.
double compute_quantile(WeightedValues& values, double fraction) {
  std::ranges::sort(values);
  double remaining_weight = 0;
  for (const auto& [value, weight] : values) remaining_weight += fraction * weight;
  for (const auto& [value, weight] : values) {
    remaining_weight -= weight;
    if (remaining_weight <= 0) return value;
  }
  return 0;
}

std::vector<Part> sample_lit_parts(const Scene& scene) {
  constexpr size_t kTriangleCount = 1 << 15;
  const size_t max_count = 2 + kTriangleCount / count_meshes(scene);
  const auto shape_instances = group_instances_by_shape(scene);
  std::vector<Part> parts;
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    for (uint32_t i = 0; i < scene.shapes[shape].meshes.size(); ++i) {
      const Mesh& mesh = scene.shapes[shape].meshes[i];
      if (scene.materials[mesh.material].kind == MaterialKind::Unlit) continue;
      const size_t total_count = mesh.triangles.size() * shape_instances[shape].size();
      const size_t count = std::min(total_count, max_count);
      std::vector<SurfaceSample> samples;
      sample_surface(scene, {shape_instances[shape], i, {}}, SampleDensity::PerTriangle, count,
                     samples);
      std::map<uint32_t, Part> instance_parts;
      for (const SurfaceSample& sample : samples) {
        Part& part = instance_parts[sample.triangle.id.instance];
        part.triangles.push_back(sample.triangle.points);
        part.area_scale = static_cast<double>(total_count) / static_cast<double>(count);
        for (const Vec3 point : sample.triangle.points) part.bounds = merge(part.bounds, point);
      }
      for (auto& [instance, part] : instance_parts) parts.push_back(std::move(part));
    }
  }
  return parts;
}

// Bisects the longest edge of a triangle until each half is a patch.
void add_patches(TrianglePoints points, double area_scale, Vec3 light_position, int depth,
                 std::vector<Patch>& patches) {
  constexpr int kMaxDepth = 40;
  constexpr double kMaxRelativeArea = 0.005;  // relative to the squared distance
  constexpr size_t kMaxPatchCount = 1 << 19;
  const Vec3 center = (points[0] + points[1] + points[2]) / 3;
  const Vec3 area_vector = compute_area_vector(points);
  const double area = length(area_vector);
  const double distance = length(center - light_position);
  if (area > kMaxRelativeArea * distance * distance && depth < kMaxDepth &&
      patches.size() < kMaxPatchCount) {
    const auto get_edge_length = [&](int i) { return length(points[(i + 1) % 3] - points[i]); };
    int longest_edge = get_edge_length(1) > get_edge_length(0) ? 1 : 0;
    if (get_edge_length(2) > get_edge_length(longest_edge)) longest_edge = 2;
    std::rotate(points.begin(), points.begin() + longest_edge, points.end());
    const Vec3 midpoint = (points[0] + points[1]) / 2;
    add_patches({points[0], midpoint, points[2]}, area_scale, light_position, depth + 1, patches);
    add_patches({midpoint, points[1], points[2]}, area_scale, light_position, depth + 1, patches);
    return;
  }
  const double projected_area = fabsf(dot(area_vector, normalize_or(center - light_position, {})));
  const double solid_angle = projected_area / (distance * distance);
  if (std::isfinite(solid_angle) && std::isfinite(area))
    patches.push_back({center, distance, area * area_scale, solid_angle});
}

// True for a light's bulb, shade or room, and for a large ground plane or a dome.
bool surrounds_light(const Box& bounds, Vec3 light_position) {
  constexpr float kMaxRelativeDistance = 0.75F;  // relative to the diagonal
  return length(light_position - get_center(bounds)) <
         kMaxRelativeDistance * length(bounds.high - bounds.low);
}

// The patches within the radius in which the light is measured.
std::vector<Patch> find_measured_patches(std::span<const Part> parts, Vec3 light_position) {
  // For an infinite plane, this fraction of the solid angle is within 4 times the light's height.
  constexpr double kSolidAngleFraction = 0.75;
  constexpr double kMaxFixtureDistance = 0.5;  // meters; closer parts may belong to the fixture
  constexpr double kSubjectDistanceRatio = 2.5;
  std::vector<Patch> patches;
  WeightedValues subject_distances;
  double radius = 0;
  for (const Part& part : parts) {
    const size_t first = patches.size();
    for (const TrianglePoints& points : part.triangles)
      add_patches(points, part.area_scale, light_position, 0, patches);
    const bool is_subject = !surrounds_light(part.bounds, light_position);
    WeightedValues distances;
    for (const Patch& patch : std::span(patches).subspan(first)) {
      distances.emplace_back(patch.distance, patch.solid_angle);
      if (is_subject && patch.distance > kMaxFixtureDistance)
        subject_distances.emplace_back(patch.distance, patch.area);
    }
    radius = std::max(radius, compute_quantile(distances, kSolidAngleFraction));
  }
  if (!subject_distances.empty())
    radius = std::min(radius, kSubjectDistanceRatio * compute_quantile(subject_distances, 0.5));
  std::erase_if(patches, [&](const Patch& patch) { return patch.distance > radius; });
  return patches;
}

double compute_illuminance(std::span<const PunctualLight> lights, Vec3 position) {
  double sum = 0;
  for (const PunctualLight& light : lights) {
    const float distance = length(light.position - position);
    if (distance == 0) continue;
    const float falloff = saturate(1 - square(square(distance / light.range)));
    sum += static_cast<double>(max_component(light.strength) * falloff) / distance / distance;
  }
  return sum;
}

// The illuminance from all `lights` on the patches around one of them.
Illuminance measure_light(std::span<const Part> parts, std::span<const PunctualLight> lights,
                          Vec3 light_position) {
  const std::vector<Patch> patches = find_measured_patches(parts, light_position);
  WeightedValues values(patches.size());
  for_each_index(patches.size(), 256, [&](size_t i) {
    values[i] = {compute_illuminance(lights, patches[i].center), patches[i].area};
  });
  return {compute_quantile(values, 0.5), compute_quantile(values, 0.95)};
}

float get_intensity(const PunctualLight& light) { return max_component(light.strength); }

}  // namespace

Illuminance estimate_illuminance(const Scene& scene) {
  constexpr size_t kMaxMeasuredLightCount = 16;
  std::vector<PunctualLight> lights;
  double sun_illuminance = 0;
  for (const PunctualLight& light : scene.punctual_lights) {
    if (light.kind == PunctualLight::Kind::Sun) {
      sun_illuminance += get_intensity(light);
    } else if (get_intensity(light) > 0) {
      lights.push_back(light);
    }
  }
  Illuminance result{sun_illuminance, sun_illuminance};
  if (lights.empty()) return result;
  std::ranges::stable_sort(lights, std::greater<>(), get_intensity);
  const std::vector<Part> parts = sample_lit_parts(scene);
  std::vector<Illuminance> measurements(std::min(lights.size(), kMaxMeasuredLightCount));
  for_each_index(measurements.size(), 1, [&](size_t i) {
    measurements[i] = measure_light(parts, lights, lights[i].position);
  });
  double total_intensity = 0;
  for (size_t i = 0; i < measurements.size(); ++i) total_intensity += get_intensity(lights[i]);
  for (size_t i = 0; i < measurements.size(); ++i) {
    const double weight = get_intensity(lights[i]) / total_intensity;
    result.median += weight * measurements[i].median;
    result.peak += weight * measurements[i].peak;
  }
  return result;
}

}  // namespace tiletrace::gltf
