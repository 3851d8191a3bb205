// The denoiser blurs detail as small as a pixel. So a small image is rendered at a higher
// resolution with the same total path count, and is downsampled after denoising.
#pragma once

#include "host/render/frame_settings.h"

namespace tiletrace {

// Returns the number of subpixels per pixel along each axis: 1, 2 or 4.
uint32_t choose_subpixel_factor(const FrameSettings& frame);

// Multiplies the resolution by `subpixel_factor`, and divides the sample count by its square.
FrameSettings subdivide_pixels(FrameSettings frame, uint32_t subpixel_factor);

void downsample_subpixels(Image& image, uint32_t subpixel_factor);

}  // namespace tiletrace
