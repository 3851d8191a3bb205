// 2D convolution through shared memory, which holds one chunk of the filter at a time and the
// image patch that it covers.
#include "cuda/kernels/glare_config.h"

namespace tiletrace {
namespace {

constexpr int kPatchWidth = kGlareTileWidth + kFilterChunkWidth;
constexpr int kPatchHeight = kGlareTileHeight + kFilterChunkHeight - 1;
static_assert(kPatchWidth % 8 == 4,
              "a warp reads 16 bytes from each of 32 rows without bank conflicts");

// A strip's inputs for four taps.
constexpr int kWindowLength = kStripLength + 4;

// Copies the rectangle that starts at (left, top), with zero padding outside the source.
template <int kRowCount, int kColumnCount>
__device__ void load_to_shared(float (&target)[kRowCount][kColumnCount], const float* source,
                               int width, int height, int left, int top) {
  for (int row = threadIdx.x / 32; row < kRowCount; row += kGlareBlockSize / 32) {
    const int y = top + row;
    const bool is_row_inside = y >= 0 && y < height;
#pragma unroll
    for (int first = 0; first < kColumnCount; first += 32) {
      const int column = first + threadIdx.x % 32;
      const int x = left + column;
      if (column >= kColumnCount) break;
      target[row][column] =
          is_row_inside && x >= 0 && x < width ? __ldg(source + (y * width + x)) : 0;
    }
  }
}

__device__ void load_float4(float* target, const float* source) {
  const float4 values = *reinterpret_cast<const float4*>(source);
  target[0] = values.x;
  target[1] = values.y;
  target[2] = values.z;
  target[3] = values.w;
}

// The window is a ring buffer in registers, so that 64 multiply-adds need only two loads.
__device__ void accumulate_row(float (&sums)[kStripLength], const float* inputs,
                               const float* weights, int tap_count) {
  float window[kWindowLength];
#pragma unroll
  for (int i = 0; i < kStripLength; i += 4) load_float4(window + i, inputs + i);
#pragma unroll 1
  for (int first = 0;; first += kWindowLength) {
#pragma unroll
    for (int tap = 0; tap < kWindowLength; tap += 4) {
      if (first + tap >= tap_count) return;
      float values[4];
      load_float4(values, weights + first + tap);
      load_float4(window + (tap + kStripLength) % kWindowLength,
                  inputs + first + tap + kStripLength);
#pragma unroll
      for (int k = 0; k < 4; ++k) {
#pragma unroll
        for (int i = 0; i < kStripLength; ++i) {
          sums[i] = fmaf(values[k], window[(tap + k + i) % kWindowLength], sums[i]);
        }
      }
    }
  }
}

}  // namespace

extern "C" __global__ void convolve(const __grid_constant__ Convolution convolution) {
  __shared__ __align__(16) float patch[kPatchHeight][kPatchWidth];
  __shared__ __align__(16) float chunk[kFilterChunkHeight][kFilterChunkWidth];
  const int tile_column_count = (convolution.width + kGlareTileWidth - 1) / kGlareTileWidth;
  const int tile_x = blockIdx.x % tile_column_count * kGlareTileWidth;
  const int tile_y = blockIdx.x / tile_column_count * kGlareTileHeight;
  const int column = threadIdx.x / kGlareTileHeight * kStripLength;
  const int row = threadIdx.x % kGlareTileHeight;

  float totals[kStripLength] = {};
  for (int chunk_y = 0; chunk_y < convolution.filter_height; chunk_y += kFilterChunkHeight) {
    for (int chunk_x = 0; chunk_x < convolution.filter_width; chunk_x += kFilterChunkWidth) {
      const int left = tile_x + chunk_x - convolution.anchor_x;
      const int top = tile_y + chunk_y - convolution.anchor_y;
      if (left <= -kPatchWidth || left >= convolution.width || top <= -kPatchHeight ||
          top >= convolution.height) {
        continue;
      }
      __syncthreads();
      load_to_shared(patch, convolution.image, convolution.width, convolution.height, left, top);
      load_to_shared(chunk, convolution.filter, convolution.filter_width, convolution.filter_height,
                     chunk_x, chunk_y);
      __syncthreads();
      const int row_count = min(kFilterChunkHeight, convolution.filter_height - chunk_y);
      const int tap_count = min(kFilterChunkWidth, convolution.filter_width - chunk_x);
      float sums[kStripLength] = {};
#pragma unroll 1
      for (int j = 0; j < row_count; ++j)
        accumulate_row(sums, &patch[row + j][column], chunk[j], tap_count);
#pragma unroll
      for (int i = 0; i < kStripLength; ++i) totals[i] += sums[i];
    }
  }

  // A warp's strips lie in 32 rows, so they pass through shared memory for coalesced writes.
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kStripLength; ++i) patch[row][column + i] = totals[i];
  __syncthreads();
  for (int i = threadIdx.x; i < kGlareTileWidth * kGlareTileHeight; i += kGlareBlockSize) {
    const int x = tile_x + i % kGlareTileWidth;
    const int y = tile_y + i / kGlareTileWidth;
    if (x < convolution.width && y < convolution.height)
      convolution.output[y * convolution.width + x] = patch[y - tile_y][x - tile_x];
  }
}

}  // namespace tiletrace
