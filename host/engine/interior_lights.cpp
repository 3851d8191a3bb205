#include "host/engine/interior_lights.h"

#include <algorithm>
#include <cmath>

#include "host/device/cpu/simd_box_test.h"
#include "renderer/geometry/surface.h"
#include "renderer/geometry/traversal.h"
#include "renderer/sampling/sobol.h"

namespace tiletrace {
namespace {

constexpr uint32_t kCameraRayCount = 256;
constexpr uint32_t kCandidateCount = 64;
constexpr uint32_t kLightCount = 8;

using Surface = SurfaceInteraction<kTraversalFeatures>;

// A visible point that reflects light, just above its surface.
struct ShadingPoint {
  Vec3 position;
  Vec3 normal;  // on the visible side
  float depth;  // the distance from the camera
  float weight;
};

bool is_transmissive(const Material& material) {
  const bool is_metal =
      material.metallic.value > 0.5F && material.metallic.texture == kInvalidIndex;
  return material.kind == MaterialKind::Dielectric ||
         material.kind == MaterialKind::ThinDielectric ||
         (material.transmission.value > 0.5F && !is_metal);
}

enum class RayKind : uint8_t { Camera, Light };

// Returns the first opaque surface on the ray, whose direction must be a unit vector.
std::optional<Surface> find_opaque_surface(const SceneView& scene, Ray ray, RayKind kind) {
  constexpr int kMaxCrossingCount = 32;
  for (int i = 0; i < kMaxCrossingCount && ray.t_max > 0 && may_intersect(scene.bounds, ray); ++i) {
    const Hit hit = trace_ray<kTraversalFeatures, Query::Closest, SimdBoxTest>(scene, ray);
    if (hit.primitive == kInvalidIndex) break;
    const Surface surface = compute_surface_interaction<kTraversalFeatures>(scene, ray, hit);
    const Material& material = scene.materials[surface.material];
    const bool is_skipped = kind == RayKind::Camera ? material.culls_back_faces &&
                                                          dot(ray.direction, surface.normal) > 0
                                                    : material.is_camera_only;
    if (!is_skipped && !is_transmissive(material)) return surface;
    ray.t_max -= length(surface.position - ray.origin);
    ray.origin = offset_ray_origin<float>(surface, ray.direction, ray.direction, true);
  }
  return std::nullopt;
}

std::optional<ShadingPoint> sample_shading_point(const SceneView& scene, const FrameSettings& frame,
                                                 const Sampler& sampler) {
  const Vec2 u = sampler.get_2d(0);
  const Vec2 pixel{u.x * static_cast<float>(frame.width), u.y * static_cast<float>(frame.height)};
  const Ray ray = generate_camera_ray(make_camera_view(frame), pixel, Vec2{0.5F, 0.5F});
  const std::optional<Surface> surface = find_opaque_surface(scene, ray, RayKind::Camera);
  if (!surface) return std::nullopt;
  const Material& material = scene.materials[surface->material];
  if (material.kind == MaterialKind::Unlit || material.is_camera_only) return std::nullopt;
  const Vec3 normal = dot(ray.direction, surface->normal) < 0 ? surface->normal : -surface->normal;
  const float center_weight = 1 / (1 + 8 * (square(u.x - 0.5F) + square(u.y - 0.5F)));
  return ShadingPoint{offset_ray_origin<float>(*surface, ray.direction, normal, false), normal,
                      length(surface->position - ray.origin), center_weight};
}

// The weights sum to 1. They favor the center and the foreground, where the subject usually is.
std::vector<ShadingPoint> collect_shading_points(const SceneView& scene,
                                                 std::span<const FrameSettings> frames) {
  constexpr float kMaxDepthRatio = 4;
  std::vector<ShadingPoint> points;
  float depth_sum = 0;
  for (uint32_t view = 0; view < frames.size(); ++view) {
    for (uint32_t i = 0; i < kCameraRayCount / std::min<size_t>(frames.size(), 4); ++i) {
      const std::optional<ShadingPoint> point =
          sample_shading_point(scene, frames[view], {view, i});
      if (point && point->depth > 0) depth_sum += points.emplace_back(*point).depth;
    }
  }
  float weight_sum = 0;
  for (ShadingPoint& point : points) {
    const float mean_depth = depth_sum / static_cast<float>(points.size());
    point.weight *= square(clamp(mean_depth / point.depth, 1.0F, kMaxDepthRatio));
    weight_sum += point.weight;
  }
  for (ShadingPoint& point : points) point.weight /= weight_sum;
  return points;
}

Ray sample_outgoing_ray(const ShadingPoint& point, Vec2 u) {
  const Vec3 local = sample_cosine_hemisphere(u);
  return {point.position, to_world(make_orthonormal_frame(point.normal), local)};
}

// Returns the ray's t_max on a miss.
float measure_free_distance(const SceneView& scene, const Ray& ray) {
  const std::optional<Surface> surface = find_opaque_surface(scene, ray, RayKind::Light);
  return surface ? length(surface->position - ray.origin) : ray.t_max;
}

// A possible light. Its intensity is the squared distance to the nearest surface, so that no
// irradiance exceeds about 1.
struct Candidate {
  Vec3 position;
  float intensity;
  std::vector<float> irradiances;  // of each point
};

Candidate make_candidate(const SceneView& scene, std::span<const ShadingPoint> points,
                         Vec3 position) {
  constexpr uint32_t kDirectionCount = 64;
  Candidate candidate{position, 0, {}};
  float nearest_distance = kLargeFloat;
  for (uint32_t i = 0; i < kDirectionCount; ++i) {
    const Vec3 direction = sample_spherical_cap(Sampler{0, i}.get_2d(0), 2.0F);
    nearest_distance = measure_free_distance(scene, {position, direction, nearest_distance});
  }
  for (const ShadingPoint& point : points) {
    const float distance = length(position - point.position);
    const Vec3 direction = (position - point.position) / distance;
    const float cosine = dot(direction, point.normal);
    const bool is_visible =
        cosine > 0 &&
        !find_opaque_surface(scene, {point.position, direction, distance}, RayKind::Light);
    candidate.irradiances.push_back(is_visible ? cosine / square(distance) : 0);
    nearest_distance = min(nearest_distance, distance);
  }
  candidate.intensity = square(nearest_distance);
  for (float& irradiance : candidate.irradiances) irradiance *= candidate.intensity;
  return candidate;
}

// Each candidate is in front of a point: halfway to the opposite surface, or nearer than the
// camera if that is less. Points are selected in proportion to their weights.
std::vector<Candidate> make_candidates(const SceneView& scene,
                                       std::span<const ShadingPoint> points) {
  constexpr float kMaxDepthFraction = 0.7F;
  std::vector<Candidate> candidates;
  float weight_sum = 0;
  uint32_t index = 0;
  for (const ShadingPoint& point : points) {
    weight_sum += point.weight;
    for (; static_cast<float>(index) + 0.5F < weight_sum * kCandidateCount; ++index) {
      const Ray ray = sample_outgoing_ray(point, Sampler{0, index}.get_2d(1));
      const float distance =
          min(measure_free_distance(scene, ray) / 2, kMaxDepthFraction * point.depth);
      candidates.push_back(
          make_candidate(scene, points, madd(ray.direction, distance, ray.origin)));
    }
  }
  return candidates;
}

// The logarithm favors a light for points whose `irradiances` are still low.
double compute_utility(const Candidate& candidate, std::span<const ShadingPoint> points,
                       std::span<const float> irradiances) {
  constexpr float kMinIrradiance = 0.02F;
  double utility = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    utility +=
        points[i].weight * std::log1p(candidate.irradiances[i] / (irradiances[i] + kMinIrradiance));
  }
  return utility;
}

// The factor for the lights that gave `irradiances`, or 0 if they reach no point.
float compute_intensity_scale(std::span<const ShadingPoint> points,
                              std::span<const float> irradiances) {
  // Of a white diffuse surface.
  constexpr float kMeanRadiance = 0.55F;
  constexpr float kMaxRadiance = 1.1F;
  float mean = 0;
  for (size_t i = 0; i < points.size(); ++i) mean += points[i].weight * irradiances[i];
  if (!(mean > 0)) return 0;
  return kPi * min(kMeanRadiance / mean, kMaxRadiance / std::ranges::max(irradiances));
}

// The studio's relative radiance, averaged over the azimuth. Its lights are above the horizon.
float estimate_studio_radiance(Vec3 direction) {
  return mix(0.2F, 1.0F, saturate(2 * direction.y));
}

}  // namespace

float measure_studio_visibility(const SceneData& scene_data, const FrameSettings& frame,
                                float early_exit_fraction) {
  constexpr uint32_t kEarlyExitRayCount = 24;
  constexpr uint32_t kRaysPerPoint = 2;

  const SceneView scene = scene_data.get_host_view();
  uint32_t ray_count = 0;
  float total_radiance = 0;
  float visible_radiance = 0;
  float visible_fraction = 1;
  for (uint32_t i = 0; i < kCameraRayCount; ++i) {
    const std::optional<ShadingPoint> point = sample_shading_point(scene, frame, {0, i});
    if (!point) continue;
    for (uint32_t j = 0; j < kRaysPerPoint; ++j) {
      const Ray ray = sample_outgoing_ray(*point, Sampler{1, ray_count++}.get_2d(1));
      const float radiance = estimate_studio_radiance(ray.direction);
      total_radiance += radiance;
      if (!find_opaque_surface(scene, ray, RayKind::Light)) visible_radiance += radiance;
    }
    visible_fraction = visible_radiance / total_radiance;
    if (ray_count >= kEarlyExitRayCount && visible_fraction > early_exit_fraction) break;
  }
  return visible_fraction;
}

std::vector<PunctualLight> place_interior_lights(const SceneData& scene_data,
                                                 std::span<const FrameSettings> frames) {
  const SceneView scene = scene_data.get_host_view();
  const std::vector<ShadingPoint> points = collect_shading_points(scene, frames);
  std::vector<Candidate> candidates = make_candidates(scene, points);

  std::vector<PunctualLight> lights;
  std::vector<float> irradiances(points.size());
  while (lights.size() < kLightCount && !candidates.empty()) {
    std::vector<double> utilities;
    utilities.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      utilities.push_back(compute_utility(candidate, points, irradiances));
    }
    const auto best =
        candidates.begin() + (std::ranges::max_element(utilities) - utilities.begin());
    lights.push_back({.strength = splat(best->intensity), .position = best->position});
    for (size_t i = 0; i < points.size(); ++i) {
      irradiances[i] += best->irradiances[i];
    }
    candidates.erase(best);
  }
  const float scale = compute_intensity_scale(points, irradiances);
  if (scale == 0) return {};
  for (PunctualLight& light : lights) light.strength *= scale;
  return lights;
}

}  // namespace tiletrace
