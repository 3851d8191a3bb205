#include "host/postprocess/denoiser_features.h"

#include "host/postprocess/subpixels.h"
#include "host/support/parallel.h"

namespace tiletrace {

DenoiserFeatures trace_denoiser_features(Device& device, const DeviceScene& scene,
                                         const FrameSettings& frame, uint32_t subpixel_factor) {
  // With fewer samples, the features' own noise is visible in glass and in fine textures.
  constexpr uint32_t kSampleCount = 64;
  const FrameSettings subdivided_frame = subdivide_pixels(frame, subpixel_factor);
  const Array<PassPixel> pixels =
      trace_passes(device, scene, subdivided_frame, kSampleCount / subpixel_factor);
  const Region& region = subdivided_frame.region;
  DenoiserFeatures features{Image(region.width, region.height), Image(region.width, region.height)};
  for_each_index(pixels.size(), 65536, [&](size_t i) {
    features.albedo.pixels[i] = with_w(pixels[i].albedo, 1);
    features.normal.pixels[i] = with_w(pixels[i].normal, 1);
  });
  return features;
}

}  // namespace tiletrace
