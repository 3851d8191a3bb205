// Point, spot and directional lights.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"
#include "renderer/textures/lookup.h"

namespace tiletrace {

TT_FUNC LightKind get_punctual_kind(const Light& light) {
  return static_cast<LightKind>(static_cast<uint32_t>(light.kind) & kLightKindMask);
}

// The window that KHR_lights_punctual recommends: 1 - (distance / range)^4, clamped.
TT_FUNC float evaluate_range_falloff(const Light& light, float distance_squared) {
  const float ratio_squared =
      distance_squared * uint_as_float(static_cast<uint32_t>(light.kind) & ~kLightKindMask);
  return saturate(fmaf(-ratio_squared, ratio_squared, 1.0F));
}

TT_FUNC float evaluate_spot_falloff(const Light& light, float cosine) {
  if (cosine >= light.cos_inner) return 1;
  if (cosine <= light.cos_outer) return 0;
  if (get_punctual_kind(light) == LightKind::SquaredCosineSpot) {
    return square((cosine - light.cos_outer) / (light.cos_inner - light.cos_outer));
  }
  const float outer = acosf(light.cos_outer);
  return saturate((outer - acosf(cosine)) / (outer - acosf(light.cos_inner)));
}

// The cone's falloff times the texture, for the direction in which light leaves a ProjectedSpot.
TT_FUNC Vec3 evaluate_projection(const SceneView& scene, const Light& light, Vec3 direction) {
  const LightProjection& projection = scene.lights.projections[float_as_uint(light.b.x)];
  const Vec3 local = normalize_or(transform_vector(projection.to_local, direction), {0, 0, 1});
  const float falloff = evaluate_spot_falloff(light, local.z);
  if (falloff == 0 || projection.texture == kInvalidIndex) return splat(falloff);
  const float scale = projection.uv_scale / copysignf(max(fabsf(local.z), 1e-9F), local.z);
  const Vec2 uv{fmaf(local.x, scale, 0.5F), fmaf(local.y, scale, 0.5F)};
  return xyz(read_texture(scene.textures[projection.texture], uv)) * falloff;
}

template <Features F>
TT_FUNC LightSample sample_punctual_light(const SceneView& scene, const Light& light, Vec3 origin) {
  const float distance_squared = length_squared(light.a - origin);
  const Vec3 direction = (light.a - origin) * inverse_sqrt(distance_squared);
  const LightKind kind = get_punctual_kind(light);
  float falloff = evaluate_range_falloff(light, distance_squared);
  if (kind >= LightKind::SquaredCosineSpot)
    falloff *= evaluate_spot_falloff(light, -dot(direction, light.b));
  Vec3 irradiance = light.c * (falloff / distance_squared);
  if constexpr ((F & kFeatureLightProjections) != 0) {
    if (kind == LightKind::ProjectedSpot)
      irradiance *= evaluate_projection(scene, light, -direction);
  }
  return {direction, irradiance, 1.0F, true, false, light.a};
}

TT_FUNC LightSample sample_directional_lights(const Lights& lights, float u) {
  const auto count = static_cast<float>(lights.directional_count);
  const DirectionalLight& light =
      lights.directional[min(static_cast<uint32_t>(u * count), lights.directional_count - 1)];
  return {light.to_light, light.irradiance, 1.0F / count, true};
}

}  // namespace tiletrace
