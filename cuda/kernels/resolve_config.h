// The argument of the kernel in resolve.cu.
#pragma once

#include "renderer/integrator/pixel_output.h"
#include "renderer/integrator/wavefront.h"

namespace tiletrace {

struct ResolveLaunch {
  PixelOutput output;
  const PixelSum* sums;
  const LaunchPixel* pixels;
  std::byte* staged_pixels;  // the destination if `output` has no array
  uint32_t pixel_count;
  uint32_t first_view;  // the array's index of the launch's view 0
};

}  // namespace tiletrace
