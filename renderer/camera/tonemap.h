// The tone mapping operators that are rational functions. They give identical results on both
// devices, unlike those of host/image/tonemap.cpp, which need logarithms and powers.
#pragma once

#include "renderer/math/transform.h"

namespace tiletrace {

// Checkpoints store these integers, so existing values must not change.
enum class Tonemap : uint8_t { None = 0, Neutral = 1, Aces = 2, Agx = 3, Filmic = 4 };

// Every curve saturates far below this value, whose square does not overflow.
constexpr float kMaxTonemapInput = 1e9F;

template <typename Curve>
TT_FUNC Vec3 map_channels(Vec3 color, Curve curve) {
  return {curve(color.x), curve(color.y), curve(color.z)};
}

// Khronos PBR Neutral, which preserves base colors below the shoulder.
TT_FUNC Vec3 apply_neutral(Vec3 color) {
  constexpr float kFresnel = 0.04F;
  constexpr float kShoulder = 0.8F - kFresnel;
  constexpr float kDesaturation = 0.15F;
  const float min_value = min_component(color);
  color = color - splat(min_value < 2 * kFresnel ? min_value - square(min_value) / (4 * kFresnel)
                                                 : kFresnel);
  const float peak = max_component(color);
  if (peak <= kShoulder) return color;
  const float new_peak = 1 - square(1 - kShoulder) / (peak + 1 - 2 * kShoulder);
  const float colorfulness = 1 / (kDesaturation * (peak - new_peak) + 1);
  return mix(splat(new_peak), color * (new_peak / peak), colorfulness);
}

// Stephen Hill's fit of the ACES reference and sRGB output transforms, brightened by 1 / 0.6 as
// glTF viewers do.
TT_FUNC Vec3 apply_aces(Vec3 color) {
  constexpr Transform kInputRows{{0.59719F, 0.35458F, 0.04823F},
                                 {0.07600F, 0.90834F, 0.01566F},
                                 {0.02840F, 0.13383F, 0.83777F}};
  constexpr Transform kOutputRows{{1.60475F, -0.53108F, -0.07367F},
                                  {-0.10208F, 1.10813F, -0.00605F},
                                  {-0.00327F, -0.07276F, 1.07602F}};
  const Vec3 fitted = map_channels(transform_transposed(kInputRows, color / 0.6F), [](float x) {
    return (x * (x + 0.0245786F) - 0.000090537F) / (x * (0.983729F * x + 0.432951F) + 0.238081F);
  });
  return transform_transposed(kOutputRows, fitted);
}

// Clamps the input and the output of `curve`.
template <typename Curve>
TT_FUNC Vec3 apply_tone_curve(Vec3 color, Curve curve) {
  const Vec3 mapped = curve(min(max(color, splat(0)), splat(kMaxTonemapInput)));
  return map_channels(mapped, [](float x) { return saturate(x); });
}

TT_FUNC bool is_rational_tonemap(Tonemap tonemap) {
  return tonemap == Tonemap::None || tonemap == Tonemap::Neutral || tonemap == Tonemap::Aces;
}

TT_FUNC Vec3 apply_rational_tonemap(Tonemap tonemap, Vec3 color) {
  return apply_tone_curve(color, [tonemap](Vec3 clamped) {
    if (tonemap == Tonemap::None) return clamped;
    return tonemap == Tonemap::Neutral ? apply_neutral(clamped) : apply_aces(clamped);
  });
}

}  // namespace tiletrace
