// Samples that show the background only in part: through glass, or under a shadow.
//
// Such a sample is accumulated as if the background were an emitter of Background::color.
// extract_transparency then converts as much of that color as possible to transparency, so the
// image is exact over that color, and a gray shadow or tint is exact over any other.
#pragma once

#include "renderer/integrator/path.h"

namespace tiletrace {

// The w of such a sample is one of these markers, plus a uniform random number.
constexpr float kGlassMarker = 2;
constexpr float kShadowMarker = 3;  // the camera ray has hit the shadow catcher

TT_FUNC bool has_floor_or_background(const SceneView& scene) {
  return scene.floor.kind != FloorKind::None || scene.background.is_visible_through_glass;
}

// Whether the path is a camera ray, or has only passed through glass. The queues have no unused
// flag, so the latter is stored as the sign of the pdf, which the power heuristic ignores.
TT_FUNC bool sees_background(const Path& path) {
  return has_flag(path, kPathCameraRay) || path.pdf < 0;
}

TT_FUNC void mark_as_seeing_background(Path& path) { path.pdf = -max(fabsf(path.pdf), 1e-30F); }

TT_FUNC float make_partial_background_marker(const Path& path, const Sampler& sampler) {
  const uint32_t dimension = get_dimension(path.segment_index, BounceDimension::Direction);
  const float marker = has_flag(path, kPathCameraRay) ? kShadowMarker : kGlassMarker;
  return marker + min(sampler.get_2d(dimension).x, 1 - 0x1p-20F);
}

// Falls to 0 within `fade` of the image's border, as a fraction of its width or height.
TT_FUNC float get_shadow_strength(const CameraView& camera, uint32_t position, float fade) {
  constexpr float kClearFraction = 0.06F;  // of `fade`; it has no shadow at all
  if (!(fade > 0)) return 1;
  const auto get_weight = [fade](uint32_t pixel, float start, float pixel_size) {
    const float offset = fabsf(1 + (to_float(pixel) + 0.5F) * pixel_size / start);
    const float t = saturate(((1 - offset) / (2 * fade) - kClearFraction) / (1 - kClearFraction));
    return t * t * (3 - 2 * t);
  };
  return get_weight(position & 0xFFFF, camera.top_left.x, camera.pixel_size.x) *
         get_weight(position >> 16, camera.top_left.y, camera.pixel_size.y);
}

TT_FUNC bool is_partial_background(Vec4 sample) { return sample.w >= kGlassMarker; }

// Converts a sample with a marker to one for the film. The film counts transparent samples, so a
// fractional transparency is rounded stochastically. `position` is x | y << 16.
TT_FUNC Vec4 extract_transparency(const SceneView& scene, const CameraView& camera,
                                  uint32_t position, Vec4 sample) {
  const Vec3 color = scene.background.color;
  Vec3 radiance = xyz(sample);
  if (sample.w >= kShadowMarker)
    radiance = mix(color, radiance, get_shadow_strength(camera, position, scene.floor.shadow_fade));
  const float transparency = min(min_component(radiance / color), 1.0F);
  return with_w(radiance - color * transparency,
                sample.w - floorf(sample.w) < transparency ? 1.0F : 0.0F);
}

}  // namespace tiletrace
