#include "host/postprocess/alpha_denoising.h"

#include "host/postprocess/straight_alpha.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The filter does not reproduce a constant exactly, so opaque and empty regions are excluded.
bool has_constant_alpha(const Image& image, uint32_t x, uint32_t y) {
  constexpr uint32_t kRadius = 2;
  for (uint32_t j = max(y, kRadius) - kRadius; j < min(y + kRadius + 1, image.height); ++j) {
    for (uint32_t i = max(x, kRadius) - kRadius; i < min(x + kRadius + 1, image.width); ++i) {
      if (image.at(i, j).w != image.at(x, y).w) return false;
    }
  }
  return true;
}

}  // namespace

void denoise_alpha(Denoiser& denoiser, const DenoiserFeatures& features, Image& image) {
  Image transparency = image;
  for (Vec4& pixel : transparency.pixels) pixel = with_w(splat(1 - pixel.w), 1);
  denoiser.denoise(transparency, features.albedo, features.normal);
  Image result = unpremultiply_and_fill(image);
  for_each_index(image.height, 16, [&](size_t y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      const float alpha = has_constant_alpha(image, x, y)
                              ? image.at(x, y).w
                              : saturate(1 - average(xyz(transparency.at(x, y))));
      result.at(x, y) = result.at(x, y) * alpha;
    }
  });
  image = std::move(result);
}

}  // namespace tiletrace
