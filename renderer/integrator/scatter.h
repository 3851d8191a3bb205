// Next-event estimation, BSDF sampling and Russian roulette at a path vertex. `VertexType` is
// Vertex or one of the CPU's SIMD vertex types.
#pragma once

#include "renderer/integrator/medium_stack.h"
#include "renderer/integrator/path.h"
#include "renderer/lights/sample_lights.h"
#include "renderer/materials/lobes.h"

namespace tiletrace {

template <class Real>
struct BounceOf {
  Vector4<Real> emitted_radiance{0, 0, 0, 0};  // added to the sample; w is transparency
  Bool<Real> continues = false;
  Bool<Real> casts_shadow_ray = false;
  RayOf<Real> shadow_ray;
  Vector3<Real> unoccluded_radiance;  // added to the sample if the shadow ray is unoccluded
  Word<Real> shadow_media = 0U;       // whose absorption unoccluded_radiance does not yet include
};
using Bounce = BounceOf<float>;

TT_GENERIC Bool<Real> has_emission(const BounceOf<Real>& bounce) {
  return max(max_component(xyz(bounce.emitted_radiance)), bounce.emitted_radiance.w) > 0;
}

template <Features F, class Real, class VertexType>
TT_FUNC void sample_direct_light(const SceneView& scene, const PathOf<Real>& path,
                                 const VertexType& vertex, const SamplerOf<Real>& sampler,
                                 BounceOf<Real>& bounce) {
  const uint32_t dimension = get_dimension(path.segment_index, BounceDimension::LightSampling);
  const Bool<Real> active = vertex.needs_light_sample();
  const LightSampleContextOf<Real> context =
      unpack_light_context<F>(vertex.surface.position, vertex.packed_light_context);
  const LightSampleOf<Real> light = sample_lights<F>(scene, context, sampler.get_2d(dimension),
                                                     sampler.get_independent_1d(dimension), active);
  const Vector3<Real> local = to_local(vertex.frame, light.direction);
  const BsdfValueOf<Real> bsdf = vertex.evaluate(scene, local);
  const Real weight = select<Real>(light.delta, 1, power_heuristic(light.pdf, bsdf.pdf)) *
                      vertex.get_bump_shadowing(local);
  bounce.unoccluded_radiance = path.throughput * bsdf.value * light.radiance * (weight / light.pdf);
  bounce.casts_shadow_ray = active && light.pdf > 0 &&
                            max_component(bounce.unoccluded_radiance) > 0 &&
                            is_finite(bounce.unoccluded_radiance);

  const Vector3<Real> origin =
      offset_ray_origin(vertex.surface, path.direction, light.direction, local.z * vertex.wo.z < 0);
  // t_max is slightly below 1 to cover the rounding error of t at the light.
  bounce.shadow_ray = {origin, select(light.distant, light.direction, light.target - origin),
                       select<Real>(light.distant, kLargeFloat, 1 - 0x1p-15F)};
  const Word<Real> media = vertex.get_next_media(scene, path, local);
  if ((F & kFeatureShadowTransmittance) != 0 && scene.has_transmissive_surfaces) {
    bounce.shadow_media = media;
  } else {
    apply_absorption<F>(scene, select<Word<Real>>(light.distant, 0U, media),
                        length(bounce.shadow_ray.direction), bounce.unoccluded_radiance);
  }
}

// For Russian roulette. The scale favors early bounces; this schedule minimized the time to equal
// error on the benchmark scenes. The IOR^2 factor of refraction is removed, since it cancels on
// leaving the medium. Deep paths have a limit below 1, so that lossless paths terminate.
template <Features F, class Real>
TT_FUNC Real get_continuation_probability(const SceneView& scene, const PathOf<Real>& path) {
  constexpr uint32_t kDeepBounceCount = 8;
  if (path.segment_index == 0) return 1;
  Real max_throughput = max_component(path.throughput);
  const Bool<Real> inside = (F & kFeatureAnalyticBsdfs) != 0 && path.media != 0U;
  const auto get_ior = [&scene](uint32_t media) {
    return scene.media[get_innermost_medium(scene, media)].ior;
  };
  set_where(inside, max_throughput,
            [&] { return max_throughput * square(map_active_lanes(inside, get_ior, path.media)); });
  const float scale = max(20.0F / to_float(path.segment_index + 1U), 2.5F);
  return min(max_throughput * scale, path.segment_index < kDeepBounceCount ? 1.0F : 0.95F);
}

// Samples the BSDF, updates `path` and applies Russian roulette. Returns false if the path ends.
template <Features F, class Real, class VertexType>
TT_FUNC Bool<Real> scatter(const SceneView& scene, const PathSettings& settings, PathOf<Real>& path,
                           const VertexType& vertex, const SamplerOf<Real>& sampler) {
  const Vector2<Real> u =
      sampler.get_2d(get_dimension(path.segment_index, BounceDimension::Direction));
  const Vector2<Real> u_discrete =
      sampler.get_2d(get_dimension(path.segment_index, BounceDimension::LobeAndRoulette));
  const BsdfSampleOf<Real> sample = vertex.sample(scene, u, u_discrete.x);
  const Vector3<Real> direction = normalize(to_world(vertex.frame, sample.direction));
  path.origin = offset_ray_origin(vertex.surface, path.direction, direction,
                                  sample.direction.z * vertex.wo.z < 0);
  path.direction = direction;
  path.throughput *= sample.weight * vertex.get_bump_shadowing(sample.direction);
  path.pdf = sample.pdf;
  path.flags = select<Word<Real>>(sample.delta, kPathSkipMis, 0U);
  path.packed_light_context = vertex.packed_light_context;
  path.media = vertex.get_next_media(scene, path, sample.direction);
  const Bool<Real> alive =
      sample.pdf > 0 && max_component(path.throughput) > 0 && is_finite(direction);
  if (!any(alive) || !settings.roulette) return alive;
  const Real probability = get_continuation_probability<F>(scene, path);
  path.throughput = path.throughput / probability;
  return alive && u_discrete.y < probability;
}

// A path's last ray contributes only emission, so it is skipped if it cannot hit an emitter.
TT_GENERIC Bool<Real> may_hit_emitter(const SceneView& scene, const PathOf<Real>& path) {
  if (max_component(scene.lights.environment.color) > 0) return true;
  return may_intersect<Real>(scene.emitter_bounds, {path.origin, path.direction});
}

}  // namespace tiletrace
