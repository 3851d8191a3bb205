// Images in memory. All are RGBA with the top row first.
#pragma once

#include <vector>

#include "host/support/array.h"
#include "renderer/math/vector.h"

namespace tiletrace {

// Linear RGB with premultiplied alpha.
struct Image {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<Vec4> pixels;

  Image() = default;
  Image(uint32_t column_count, uint32_t row_count) : width(column_count), height(row_count) {
    resize_prefaulted(pixels, size_t{column_count} * row_count);
  }

  Vec4& at(uint32_t x, uint32_t y) { return pixels[size_t{y} * width + x]; }
  const Vec4& at(uint32_t x, uint32_t y) const { return pixels[size_t{y} * width + x]; }
};

// A texture's values as stored in its file, with straight alpha. 8-bit files fill `bytes`, with
// four per texel; all others fill `floats`.
struct Bitmap {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> bytes;
  std::vector<Vec4> floats;
  bool is_linear = false;  // the format stores linear values (EXR, HDR, PFM), never sRGB
  bool has_alpha = false;  // some texel's alpha is below 1

  size_t get_size_bytes() const { return bytes.size() + floats.size() * sizeof(Vec4); }

  Vec4 get_texel(size_t index) const {
    if (bytes.empty()) return floats[index];
    const auto channel = [&](size_t i) { return static_cast<float>(bytes[4 * index + i]) / 255; };
    return {channel(0), channel(1), channel(2), channel(3)};
  }
};

}  // namespace tiletrace
