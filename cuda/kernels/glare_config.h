// The argument and launch configuration of the kernel in glare.cu.
#pragma once

#include <cstdint>

namespace tiletrace {

// The filter is applied in chunks of this size, each summed separately in row-major order. The CPU
// uses the same order, so its results are bitwise identical.
constexpr int kFilterChunkWidth = 132;
constexpr int kFilterChunkHeight = 8;

// A block's tile of the output. Each thread computes a strip of one row.
constexpr int kGlareTileWidth = 128;
constexpr int kGlareTileHeight = 32;
constexpr int kStripLength = 16;
constexpr int kGlareBlockSize = kGlareTileWidth / kStripLength * kGlareTileHeight;

// output(x, y) sums filter(i, j) * image(x + i - anchor_x, y + j - anchor_y), with zeros outside.
struct Convolution {
  const float* image;
  const float* filter;
  float* output;
  int width, height;
  int filter_width, filter_height;
  int anchor_x, anchor_y;
};

inline uint32_t count_glare_tiles(const Convolution& convolution) {
  return (convolution.width + kGlareTileWidth - 1) / kGlareTileWidth *
         ((convolution.height + kGlareTileHeight - 1) / kGlareTileHeight);
}

}  // namespace tiletrace
