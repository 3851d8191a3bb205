// Kernels that each saturate one GPU resource. Their output depends on every operation, and the
// host verifies it.
#include "cuda/kernels/probe_config.h"

namespace tiletrace {
namespace {

struct Table {
  uint32_t words[kTableWordCount];
};

constexpr Table make_table() {
  Table table{};
  for (uint32_t i = 0; i < kTableWordCount; ++i) table.words[i] = make_test_word(i);
  return table;
}

__constant__ Table constant_table = make_table();

__device__ uint32_t get_thread_index() { return blockIdx.x * kProbeBlockSize + threadIdx.x; }
__device__ uint32_t get_thread_count() { return gridDim.x * kProbeBlockSize; }

__device__ uint32_t read_nanoseconds() {
  uint32_t time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time));
  return time;
}

enum Source : uint32_t { kConstant = 1, kShared = 2, kTexture = 4 };

template <uint32_t kSources>
__device__ void run_fetches(const ProbeJob& job) {
  __shared__ uint32_t shared_table[kTableWordCount];
  if constexpr ((kSources & kShared) != 0) {
    for (uint32_t i = threadIdx.x; i < kTableWordCount; i += kProbeBlockSize) {
      shared_table[i] = make_test_word(i);
    }
    __syncthreads();
  }
  const uint32_t lane = threadIdx.x % 32;
  uint32_t sum = 0;
#pragma unroll 1
  for (uint32_t step = 0; step < job.step_count; ++step) {
    const uint32_t first = get_fetch_index(step, 0, lane * job.stride);
    const uint32_t* constants =
        constant_table.words + get_fetch_index(step, 0, lane * job.constant_stride);
#pragma unroll
    for (uint32_t i = 0; i < kFetchesPerStep; ++i) {
      const uint32_t offset = get_fetch_index(0, i, 0);
      if constexpr ((kSources & kConstant) != 0) sum += constants[offset];
      if constexpr ((kSources & kShared) != 0) sum += (shared_table + first)[offset];
      if constexpr ((kSources & kTexture) != 0) {
        sum += tex1Dfetch<uint32_t>(job.texture, first + offset);
      }
    }
  }
  job.results[get_thread_index()] = sum;
}

__device__ uint32_t sum_words(uint32_t word) { return word; }
__device__ uint32_t sum_words(uint4 words) { return words.x + words.y + words.z + words.w; }

template <class Unit>
__device__ void read_global(const ProbeJob& job) {
  const Unit* units = reinterpret_cast<const Unit*>(job.data) + get_thread_index();
  uint32_t sum = 0;
#pragma unroll 4
  for (uint32_t step = 0; step < job.step_count; ++step)
    sum += sum_words(units[step * get_thread_count()]);
  job.results[get_thread_index()] = sum;
}

}  // namespace

// Also writes each block's elapsed cycles and nanoseconds to job.counters, to measure the clock.
extern "C" __global__ void multiply_add(const __grid_constant__ ProbeJob job) {
  const uint32_t start_time = read_nanoseconds();
  const long long start_cycle = clock64();
  const float factor = job.value;
  float chains[kFmaChainCount];
  for (uint32_t i = 0; i < kFmaChainCount; ++i) chains[i] = threadIdx.x + i;
#pragma unroll 1
  for (uint32_t step = 0; step < job.step_count; ++step) {
#pragma unroll
    for (uint32_t i = 0; i < kFmaChainCount * kFmasPerChain; ++i) {
      chains[i % kFmaChainCount] = fmaf(chains[i % kFmaChainCount], factor, 1);
    }
  }
  uint32_t sum = 0;
  for (const float chain : chains) sum += static_cast<uint32_t>(chain);
  job.results[get_thread_index()] = sum;
  const uint32_t cycles = clock64() - start_cycle;
  const uint32_t time = read_nanoseconds() - start_time;
  if (threadIdx.x == 0) {
    job.counters[2 * blockIdx.x] = cycles;
    job.counters[2 * blockIdx.x + 1] = time;
  }
}

extern "C" __global__ void fetch_constant(const __grid_constant__ ProbeJob job) {
  run_fetches<kConstant>(job);
}
extern "C" __global__ void fetch_shared(const __grid_constant__ ProbeJob job) {
  run_fetches<kShared>(job);
}
extern "C" __global__ void fetch_texture(const __grid_constant__ ProbeJob job) {
  run_fetches<kTexture>(job);
}
extern "C" __global__ void fetch_shared_constant(const __grid_constant__ ProbeJob job) {
  run_fetches<kShared | kConstant>(job);
}
extern "C" __global__ void fetch_texture_constant(const __grid_constant__ ProbeJob job) {
  run_fetches<kTexture | kConstant>(job);
}

extern "C" __global__ void read_4(const __grid_constant__ ProbeJob job) {
  read_global<uint32_t>(job);
}
extern "C" __global__ void read_16(const __grid_constant__ ProbeJob job) {
  read_global<uint4>(job);
}

extern "C" __global__ void write_4(const __grid_constant__ ProbeJob job) {
  for (uint32_t step = 0; step < job.step_count; ++step) {
    const uint32_t i = step * get_thread_count() + get_thread_index();
    job.data[i] = make_test_word(i, job.value);
  }
}

extern "C" __global__ void write_16(const __grid_constant__ ProbeJob job) {
  for (uint32_t step = 0; step < job.step_count; ++step) {
    const uint32_t i = step * get_thread_count() + get_thread_index();
    const auto word = [&](uint32_t part) { return make_test_word(4 * i + part, job.value); };
    reinterpret_cast<uint4*>(job.data)[i] = {word(0), word(1), word(2), word(3)};
  }
}

// Reads each thread's first link from job.counters. Supports any block size.
extern "C" __global__ void chase(const __grid_constant__ ProbeJob job) {
  const uint32_t thread_index = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t link = job.counters[thread_index];
  uint32_t sum = 0;
  for (uint32_t step = 0; step < job.step_count; ++step) {
    link = __ldg(job.data + link);
    sum += link;
  }
  job.results[thread_index] = sum;
}

extern "C" __global__ void add_shared(const __grid_constant__ ProbeJob job) {
  __shared__ uint32_t counters[kProbeBlockSize];
  counters[threadIdx.x] = 0;
  __syncthreads();
  uint32_t* counter = counters + threadIdx.x * job.stride;
  for (uint32_t step = 0; step < job.step_count; ++step) atomicAdd(counter, job.value);
  __syncthreads();
  job.results[get_thread_index()] = *counter;
}

extern "C" __global__ void add_global(const __grid_constant__ ProbeJob job) {
  uint32_t* counter = job.counters + get_thread_index() * job.stride;
  for (uint32_t step = 0; step < job.step_count; ++step) atomicAdd(counter, job.value);
}

// The address is visibly uniform, so the compiler may aggregate a warp's atomics.
extern "C" __global__ void increment_counter(const __grid_constant__ ProbeJob job) {
  uint32_t sum = 0;
  for (uint32_t step = 0; step < job.step_count; ++step) sum += atomicAdd(job.counters, 1);
  job.results[get_thread_index()] = sum;
}

// Naive convolution: one thread per pixel and one fetch per tap. The texture's border is zero.
extern "C" __global__ void convolve_texture(const __grid_constant__ TextureConvolution argument) {
  const Convolution& job = argument.job;
  __shared__ float weights[kProbeFilterHeight * kProbeFilterWidth];
  for (int i = threadIdx.x; i < kProbeFilterHeight * kProbeFilterWidth; i += kProbeBlockSize) {
    weights[i] = job.filter[i];
  }
  __syncthreads();
  const int pixel = get_thread_index();
  if (pixel >= job.width * job.height) return;
  const float left = pixel % job.width - job.anchor_x + 0.5F;
  const float top = pixel / job.width - job.anchor_y + 0.5F;
  float sum = 0;
#pragma unroll 1
  for (int j = 0; j < kProbeFilterHeight; ++j) {
    float x = left;
#pragma unroll 8
    for (int i = 0; i < kProbeFilterWidth; ++i, ++x) {
      sum = fmaf(weights[j * kProbeFilterWidth + i], tex2D<float>(argument.image, x, top + j), sum);
    }
  }
  job.output[pixel] = sum;
}

}  // namespace tiletrace
