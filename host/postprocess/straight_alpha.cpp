#include "host/postprocess/straight_alpha.h"

#include <algorithm>

#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The sum of alpha above which a block's mean color is used without that of its surroundings. A
// denoiser would preserve the noise of smaller averages as detail.
constexpr float kMinCoverage = 4;

// Each pixel of the result is the sum of a 2x2 block.
Image sum_blocks(const Image& image) {
  Image sums((image.width + 1) / 2, (image.height + 1) / 2);
  for_each_index(sums.height, 16, [&](size_t row) {
    for (uint32_t y = 2 * row; y < std::min<size_t>(2 * row + 2, image.height); ++y) {
      for (uint32_t x = 0; x < image.width; ++x)
        sums.at(x / 2, row) = sums.at(x / 2, row) + image.at(x, y);
    }
  });
  return sums;
}

// Bilinear interpolation at the center of pixel (x, y) of an image of twice the resolution.
Vec3 upsample_color(const Image& coarse, uint32_t x, uint32_t y) {
  const auto get_neighbor = [](uint32_t index, uint32_t size) {
    return index % 2 == 0 ? std::max(index / 2, 1U) - 1 : std::min(index / 2 + 1, size - 1);
  };
  const auto interpolate_row = [&](uint32_t row) {
    return mix(xyz(coarse.at(x / 2, row)), xyz(coarse.at(get_neighbor(x, coarse.width), row)),
               0.25F);
  };
  return mix(interpolate_row(y / 2), interpolate_row(get_neighbor(y, coarse.height)), 0.25F);
}

// The pull-push algorithm of Gortler et al. 1996. A pixel whose alpha is 0 or below `min_coverage`
// is completed from the next coarser level.
Image compute_mean_colors(const Image& sums, float min_coverage) {
  const auto needs_fill = [&](Vec4 sum) { return sum.w <= 0 || sum.w < min_coverage; };
  const bool has_coarse = sums.pixels.size() > 1 && std::ranges::any_of(sums.pixels, needs_fill);
  const Image coarse = has_coarse ? compute_mean_colors(sum_blocks(sums), kMinCoverage) : Image();
  Image colors(sums.width, sums.height);
  for_each_index(sums.height, 16, [&](size_t y) {
    for (uint32_t x = 0; x < sums.width; ++x) {
      const Vec4 sum = sums.at(x, y);
      Vec3 color = sum.w > 0 ? xyz(sum) / splat(sum.w) : splat(0);
      if (has_coarse && needs_fill(sum))
        color = mix(upsample_color(coarse, x, y), color, sum.w / kMinCoverage);
      colors.at(x, y) = with_w(color, 1);
    }
  });
  return colors;
}

}  // namespace

Image unpremultiply_and_fill(const Image& image) { return compute_mean_colors(image, 0); }

}  // namespace tiletrace
