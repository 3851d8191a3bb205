// The 8-bit sRGB samples that PNG and JPEG files store.
#pragma once

#include <vector>

#include "host/image/image.h"
#include "renderer/camera/display.h"

namespace tiletrace {

struct SrgbImage {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channel_count = 0;
  std::vector<uint8_t> samples;  // top row first
};

// Returns kSrgbTableSize entries, in host memory.
const uint8_t* get_srgb_table();

std::vector<uint8_t> convert_to_srgb(const Image& image, const DisplayTransform& display);

}  // namespace tiletrace
