#include "host/postprocess/point_spread.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/image/read.h"

namespace tiletrace {
namespace {

constexpr uint32_t kFrameHeightsPerRadius = 12;
// The cost grows with the radius squared.
constexpr uint32_t kMaxRadius = 256;
// The halo's flat center, as a fraction of its radius.
constexpr float kCoreRadius = 0.06F;

double get_max_channel_sum(const Image& image) {
  double sums[3] = {};
  for (const Vec4& pixel : image.pixels) {
    for (int channel = 0; channel < 3; ++channel) sums[channel] += xyz(pixel)[channel];
  }
  return std::ranges::max(sums);
}

Image normalize_image(Image image) {
  const double sum = get_max_channel_sum(image);
  const auto normalize_value = [sum](float value) { return static_cast<float>(value / sum); };
  for (Vec4& pixel : image.pixels)
    pixel = {normalize_value(pixel.x), normalize_value(pixel.y), normalize_value(pixel.z), 1};
  return image;
}

}  // namespace

// Inverse-cube falloff, windowed to zero at the radius so that no edge is visible.
Image make_default_point_spread(uint32_t frame_height) {
  const uint32_t radius = std::clamp(frame_height / kFrameHeightsPerRadius, 2U, kMaxRadius);
  const auto center = static_cast<float>(radius);
  Image image(2 * radius + 1, 2 * radius + 1);
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      const float distance_squared = (square(x - center) + square(y - center)) / square(center);
      const float softened = square(kCoreRadius) + distance_squared;
      const float window = square(square(max(1 - distance_squared, 0.0F)));
      image.at(x, y) = with_w(splat(window / (softened * sqrtf(softened))), 1);
    }
  }
  return normalize_image(std::move(image));
}

Image read_point_spread(const std::filesystem::path& path) {
  Image image = read_image(path);
  if (!std::ranges::all_of(image.pixels, [](Vec4 pixel) { return is_finite(xyz(pixel)); })) {
    throw Error({path}, "--glare-image has a pixel that is infinite or NaN");
  }
  if (const double sum = get_max_channel_sum(image); sum <= 0) {
    throw Error({path},
                fmt::format("--glare-image has no positive channel sum: the maximum is {}", sum));
  }
  return normalize_image(std::move(image));
}

}  // namespace tiletrace
