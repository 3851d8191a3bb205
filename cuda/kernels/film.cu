// The kernels before and after a launch's bounces. Their block size is kFilmBlockSize.
#include "cuda/kernels/film_config.h"
#include "cuda/kernels/warp.cuh"

namespace tiletrace {

// One block per tile.
extern "C" __global__ void list_pixels(const __grid_constant__ Wavefront wave) {
  const Tile tile = wave.tiles[blockIdx.x];
  for (uint32_t i = threadIdx.x; i < tile.width * tile.height; i += kFilmBlockSize) {
    wave.pixels[tile.first_pixel + i] = make_launch_pixel(tile, i);
  }
}

// One thread per path. The kernel is bound by atomics, so each block issues only one, which also
// keeps neighboring paths adjacent in the queue.
extern "C" __global__ void generate_paths(const __grid_constant__ Wavefront wave) {
  __shared__ QueueCounters block_counters;
  __shared__ uint32_t first_slot;
  if (threadIdx.x == 0) block_counters = {};
  QueuedPath entry;
  entry.path_index = blockIdx.x * kFilmBlockSize + threadIdx.x;
  const bool hits_bounds =
      entry.path_index < wave.pixel_count * wave.sample_count && generate_path(wave, entry);
  if (__syncthreads_or(hits_bounds) == 0) return;
  const uint32_t slot = reserve_slots(Warp(), &block_counters, hits_bounds, false).path;
  __syncthreads();
  if (threadIdx.x == 0)
    first_slot = atomicAdd(&wave.counters[0].path_count, block_counters.path_count);
  __syncthreads();
  if (hits_bounds) write_path(wave.paths, first_slot + slot, entry);
}

// Adds every kStride-th sample of a pixel, starting at `first_sample`.
template <uint32_t kStride>
__device__ __forceinline__ PixelSum sum_samples(const Wavefront& wave, uint32_t pixel,
                                                uint32_t first_sample, uint32_t sample_count) {
  PixelSum sum{};
#pragma unroll 4
  for (uint32_t i = first_sample; i < sample_count; i += kStride) {
    const Vec4 sample = read_entry(wave.radiance, pixel * sample_count + i);
    add_sample(sum, finish_sample(wave, wave.pixels[pixel], sample), wave.settings.clamp);
  }
  return sum;
}

extern "C" __global__ void sum_pixels(const __grid_constant__ Wavefront wave) {
  const uint32_t pixel = (blockIdx.x * kFilmBlockSize + threadIdx.x) / kLanesPerPixel;
  const uint32_t lane = threadIdx.x % kLanesPerPixel;
  const uint32_t sample_count = pixel < wave.pixel_count ? wave.sample_count : 0;
  PixelSum sum = sum_samples<kLanesPerPixel>(wave, pixel, lane, sample_count);
  for (uint32_t lane_mask = 1; lane_mask < kLanesPerPixel; lane_mask *= 2) {
    const auto exchange = [lane_mask](auto value) {
      return __shfl_xor_sync(~0U, value, lane_mask);
    };
    sum = sum + PixelSum{exchange(sum.red), exchange(sum.green), exchange(sum.blue),
                         exchange(sum.opaque_sample_count), exchange(sum.sample_count)};
  }
  if (lane == 0 && sample_count != 0) wave.sums[pixel] = sum;
}

// One thread per pixel.
extern "C" __global__ void sum_few_samples(const __grid_constant__ Wavefront wave) {
  const uint32_t pixel = blockIdx.x * kFilmBlockSize + threadIdx.x;
  if (pixel < wave.pixel_count)
    wave.sums[pixel] = sum_samples<1>(wave, pixel, 0, wave.sample_count);
}

}  // namespace tiletrace
