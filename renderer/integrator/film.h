// Pixels are fixed-point sums, so partial renders add exactly, in any order.
//
// The resolution is 2^-28. A sample is clamped to 2^23, and a sum saturates at 2^36.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

constexpr float kFilmScale = 0x1p28F;
constexpr float kMaxSampleValue = 0x1p23F;
// Maximum samples per pixel in one launch. 2^12 samples of at most 2^23, scaled by 2^28, total at
// most 2^63 and fit in uint64_t.
constexpr uint32_t kMaxSamplesPerLaunch = 4096;

struct alignas(16) PixelSum {
  uint64_t red, green, blue;
  uint32_t opaque_sample_count;  // samples that were not transparent
  uint32_t sample_count;
  bool operator==(const PixelSum&) const = default;
};

// `sample` holds radiance, and transparency in w. A NaN counts as black.
TT_FUNC void add_sample(PixelSum& sum, Vec4 sample, float limit) {
  const float max_channel = max_component(xyz(sample));
  const float scale = limit > 0 && max_channel > limit ? limit / max_channel : 1.0F;
  const auto to_fixed_point = [scale](float value) {
    return static_cast<uint64_t>(
        fmaf(clamp(value * scale, 0.0F, kMaxSampleValue), kFilmScale, 0.5F));
  };
  sum.red += to_fixed_point(sample.x);
  sum.green += to_fixed_point(sample.y);
  sum.blue += to_fixed_point(sample.z);
  sum.opaque_sample_count += sample.w > 0 ? 0 : 1;
  sum.sample_count += 1;
}

TT_FUNC PixelSum operator+(const PixelSum& a, const PixelSum& b) {
  const auto add = [](uint64_t x, uint64_t y) { return x + y < x ? ~uint64_t{0} : x + y; };
  return {add(a.red, b.red), add(a.green, b.green), add(a.blue, b.blue),
          a.opaque_sample_count + b.opaque_sample_count, a.sample_count + b.sample_count};
}

// Returns linear RGB with premultiplied alpha.
TT_FUNC Vec4 resolve_pixel(const PixelSum& sum) {
  if (sum.sample_count == 0) return {0, 0, 0, 0};
  const double scale = 1.0 / (static_cast<double>(kFilmScale) * sum.sample_count);
  const auto get_mean = [scale](uint64_t x) {
    return static_cast<float>(static_cast<double>(x) * scale);
  };
  return {get_mean(sum.red), get_mean(sum.green), get_mean(sum.blue),
          static_cast<float>(sum.opaque_sample_count) / static_cast<float>(sum.sample_count)};
}

// A rectangle of one view's pixels, and the index of its first sample in a launch.
struct alignas(16) Tile {
  uint32_t view;
  uint32_t x, y, width, height;
  uint32_t first_sample;
  uint32_t first_pixel;  // set by the scheduler: offset into the launch's pixel sums
  uint32_t seed;
};

}  // namespace tiletrace
