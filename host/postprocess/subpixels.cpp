#include "host/postprocess/subpixels.h"

#include "host/support/limits.h"

namespace tiletrace {
namespace {

// Denoising then takes no longer than for an image of the default size.
constexpr uint64_t kMaxSubpixelCount = 1280 * 768;
// With fewer samples per subpixel, the denoiser gains nothing from the higher resolution.
constexpr uint32_t kMinSampleCount = 4;

}  // namespace

// Only with a box filter does the average of the subpixels equal the pixel's own filter.
uint32_t choose_subpixel_factor(const FrameSettings& frame) {
  if (frame.path_settings.filter.kind != FilterKind::Box) return 1;
  for (const uint32_t subpixel_factor : {4, 2}) {
    const uint32_t subpixel_count = subpixel_factor * subpixel_factor;
    if (frame.sample_count % subpixel_count == 0 &&
        frame.sample_count / subpixel_count >= kMinSampleCount &&
        uint64_t{frame.width} * frame.height * subpixel_count <= kMaxSubpixelCount &&
        max(frame.width, frame.height) * subpixel_factor <= limits::kMaxImageDimension) {
      return subpixel_factor;
    }
  }
  return 1;
}

FrameSettings subdivide_pixels(FrameSettings frame, uint32_t subpixel_factor) {
  Region& region = frame.region;
  for (uint32_t* value :
       {&frame.width, &frame.height, &region.x, &region.y, &region.width, &region.height}) {
    *value *= subpixel_factor;
  }
  frame.sample_count /= subpixel_factor * subpixel_factor;
  frame.path_settings.wireframe.width *= to_float(subpixel_factor);
  return frame;
}

void downsample_subpixels(Image& image, uint32_t subpixel_factor) {
  if (subpixel_factor == 1) return;
  Image downsampled(image.width / subpixel_factor, image.height / subpixel_factor);
  const float weight = 1 / to_float(subpixel_factor * subpixel_factor);
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      Vec4& pixel = downsampled.at(x / subpixel_factor, y / subpixel_factor);
      pixel = pixel + image.at(x, y) * weight;
    }
  }
  image = std::move(downsampled);
}

}  // namespace tiletrace
