// The auxiliary albedo and normal images with which the denoiser distinguishes detail from noise.
#pragma once

#include "host/render/render_frame.h"

namespace tiletrace {

struct DenoiserFeatures {
  Image albedo;
  Image normal;
};

// Thread-safe, also while launches are in flight.
DenoiserFeatures trace_denoiser_features(Device& device, const DeviceScene& scene,
                                         const FrameSettings& frame, uint32_t subpixel_factor);

}  // namespace tiletrace
