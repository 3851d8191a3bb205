// OpenEXR encoding and decoding.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "host/image/image.h"
#include "host/support/error.h"

namespace tiletrace {

// One value per pixel, top row first.
struct ExrChannel {
  std::string name;
  std::variant<std::span<const float>, std::span<const uint32_t>> values;
};

// Lossless: 32-bit R, G, B, optionally A, and the extra channels.
std::string encode_exr(const Image& image, bool alpha, std::span<const ExrChannel> extra = {});

// Returns the display window of the color layer, in Rec. 709 primaries. Pixels outside the data
// window are zero.
Image decode_exr(std::string_view bytes, const Location& location);

}  // namespace tiletrace
