// A shadow catcher shows the background, multiplied by the ratio of the floor's irradiance with the
// scene's geometry to that without it.
//
// The shadow ray is sampled in proportion to the unoccluded irradiance, so its weight is exactly 1,
// and a point without shadow has no noise. A second ray gathers the light that geometry reflects.
#pragma once

#include "renderer/integrator/background.h"
#include "renderer/integrator/scatter.h"

namespace tiletrace {

// The pdf of the second ray. MIS gives it no weight at a light, which the shadow ray accounts for.
constexpr float kShadowCatcherPdf = 1e-30F;

// Selects one of a sequence of shadow rays in proportion to its irradiance, by rescaling `u`.
struct ShadowRayReservoir {
  float u;
  float irradiance = 0;  // of all candidates
  Ray ray{};

  TT_FUNC bool add_candidate(const Ray& candidate, float candidate_irradiance) {
    if (!(candidate_irradiance > 0 && candidate_irradiance < kLargeFloat)) return false;
    irradiance += candidate_irradiance;
    const bool is_selected = sample_bernoulli(candidate_irradiance / irradiance, u);
    if (is_selected) ray = candidate;
    return is_selected;
  }
};

// The irradiance of several local lights has no closed form, so stratified samples estimate it.
template <Features F>
TT_FUNC void add_local_lights(const SceneView& scene, const LightSampleContext& context, Vec2 u,
                              float u_extra, ShadowRayReservoir& reservoir) {
  constexpr uint32_t kCandidateCount = 8;
  constexpr float kGoldenRatioFraction = 0.618034F;
  if (scene.lights.local_count == 0) return;
  for (uint32_t i = 0; i < kCandidateCount; ++i) {
    const float y = fmaf(to_float(i), kGoldenRatioFraction, u.y);
    const Vec2 point{min((to_float(i) + u.x) / kCandidateCount, kOneMinusEpsilon), y - floorf(y)};
    const LightSample light = sample_local_lights<F, float>(scene, context, point, u_extra, true);
    if (!(light.pdf > 0)) continue;
    const float irradiance = average(light.radiance) * dot(light.direction, scene.floor.normal);
    reservoir.add_candidate({context.position, light.target - context.position, 1 - 0x1p-15F},
                            irradiance / (light.pdf * kCandidateCount));
  }
}

// The scene with an environment that is sampled in proportion to its irradiance on the floor.
TT_FUNC SceneView select_floor_distribution(SceneView scene) {
  scene.lights.environment.distribution = scene.floor.distribution;
  return scene;
}

// `background` is the sample's value if nothing affects the light at context.position.
template <Features F>
TT_FUNC void sample_shadow_catcher(const SceneView& scene, const Sampler& sampler,
                                   const LightSampleContext& context, Vec3 background, Path& path,
                                   Bounce& bounce) {
  const Floor& floor = scene.floor;
  const Vec3 position = context.position;
  const uint32_t dimension = get_dimension(path.segment_index, BounceDimension::LightSampling);
  const Vec2 u = sampler.get_2d(dimension);
  const Vec2 u_discrete =
      sampler.get_2d(get_dimension(path.segment_index, BounceDimension::LobeAndRoulette));

  ShadowRayReservoir reservoir{u_discrete.x};
  add_local_lights<F>(scene, context, u, sampler.get_independent_1d(dimension), reservoir);
  for (uint32_t i = 0; i < scene.lights.directional_count; ++i) {
    const DirectionalLight& sun = scene.lights.directional[i];
    reservoir.add_candidate({position, sun.to_light},
                            average(sun.irradiance) * dot(sun.to_light, floor.normal));
  }
  const bool has_image = floor.distribution != nullptr;
  const SceneView floor_scene = select_floor_distribution(scene);
  Vec3 direction = to_world(make_orthonormal_frame(floor.normal), sample_cosine_hemisphere(u));
  const bool is_environment = reservoir.add_candidate(
      {position, has_image ? sample_environment<F>(floor_scene, u).direction : direction},
      floor.environment_irradiance);
  if (reservoir.irradiance == 0) return;

  if (may_intersect(scene.bounds, reservoir.ray)) {
    bounce.casts_shadow_ray = true;
    bounce.shadow_ray = reservoir.ray;
    bounce.unoccluded_radiance = background;
    bounce.emitted_radiance = with_w(splat(0), bounce.emitted_radiance.w);
  }

  // If both rays have one direction, reflected light replaces occluded light in the same sample. It
  // then reduces the shadow's opacity, instead of adding color.
  constexpr float kReuseProbability = 0.875F;
  if (is_environment && u_discrete.y < kReuseProbability) direction = reservoir.ray.direction;
  const float cosine = dot(direction, floor.normal);
  if (!(cosine > 0) || !may_intersect(scene.bounds, Ray{position, direction})) return;
  float pdf = cosine * kInvPi;
  if (has_image) {
    pdf = mix(pdf, evaluate_environment<F>(floor_scene, direction).pdf,
              kReuseProbability * floor.environment_irradiance / reservoir.irradiance);
  }
  path.origin = position;
  path.direction = direction;
  path.throughput = background * (cosine / (pdf * reservoir.irradiance));
  path.pdf = kShadowCatcherPdf;
  path.flags = 0;
  path.packed_light_context = kOmnidirectional;
  bounce.continues = true;
}

}  // namespace tiletrace
