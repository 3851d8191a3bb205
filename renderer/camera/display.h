// The conversion of a linear pixel to 8-bit sRGB. It uses only correctly rounded operations, so the
// host and a kernel that is compiled without fast math give identical bytes.
#pragma once

#include "renderer/camera/tonemap.h"

namespace tiletrace {

// The sRGB table is indexed by a float's leading bits. Its error is within 0.03 levels of exact
// rounding.
constexpr float kMinSrgbTableValue = 0x1p-13F;  // maps to level 0
constexpr uint32_t kSrgbTableShift = 13;        // keeps 10 bits of the mantissa
constexpr uint32_t kSrgbTableSize = 13 << 10;   // for 13 octaves

struct DisplayTransform {
  float gain = 1;
  Tonemap tonemap = Tonemap::None;
  bool has_alpha = false;  // selects four channels with straight alpha, instead of three
  bool has_background = false;
  Vec3 background{0, 0, 0};
  const uint8_t* srgb_table = nullptr;

  TT_FUNC uint32_t get_channel_count() const { return has_alpha ? 4 : 3; }
};

// Compositing follows the tone map, as if a viewer displayed the image with alpha.
template <class ApplyTonemap>
TT_FUNC Vec3 compute_display_color(Vec4 pixel, const DisplayTransform& display,
                                   ApplyTonemap apply) {
  const bool is_straight = (display.has_alpha || display.has_background) && pixel.w > 0;
  const Vec3 color = xyz(pixel) * (is_straight ? display.gain / pixel.w : display.gain);
  if (display.has_alpha || !display.has_background)
    return display.tonemap == Tonemap::None ? color : apply(display.tonemap, color);
  const float coverage = saturate(pixel.w);
  return apply(display.tonemap, color) * coverage + display.background * (1 - coverage);
}

// Writes display.get_channel_count() bytes. apply(tonemap, color) is the tone mapping function.
template <class ApplyTonemap>
TT_FUNC void write_srgb_pixel(Vec4 pixel, const DisplayTransform& display, ApplyTonemap apply,
                              uint8_t* destination) {
  const Vec3 color = compute_display_color(pixel, display, apply);
  for (int channel = 0; channel < 3; ++channel) {
    const uint32_t bits =
        float_as_uint(clamp(color[channel], kMinSrgbTableValue, kOneMinusEpsilon));
    destination[channel] =
        display.srgb_table[(bits - float_as_uint(kMinSrgbTableValue)) >> kSrgbTableShift];
  }
  if (display.has_alpha) destination[3] = static_cast<uint8_t>(lrintf(saturate(pixel.w) * 255));
}

}  // namespace tiletrace
