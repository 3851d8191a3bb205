// Parameters and constants of probe.cu and probe_queue.cu, shared with the host's verification.
#pragma once

#include "cuda/kernels/glare_config.h"
#include "renderer/math/bits.h"

namespace tiletrace {

constexpr uint32_t kProbeBlockSize = 256;

struct ProbeJob {
  uint32_t step_count = 0;
  // Words between the addresses of adjacent threads. With 0 they share an address, but the compiler
  // cannot merge their accesses.
  uint32_t stride = 1;
  uint32_t constant_stride = 0;
  uint32_t value = 1;  // a seed, factor or increment that is opaque to the compiler
  uint32_t* data = nullptr;
  uint32_t* counters = nullptr;
  uint32_t* results = nullptr;  // one per thread
  uint64_t texture = 0;
};

// The test pattern of tables and buffers.
TT_FUNC constexpr uint32_t make_test_word(uint32_t index, uint32_t seed = 0) {
  return (index + seed) * 0x9E3779B9U;
}

// Each step of multiply_add executes kFmasPerChain FMAs on each independent dependency chain.
constexpr uint32_t kFmaChainCount = 8;
constexpr uint32_t kFmasPerChain = 64;

// Fetches per source in each step of a fetch kernel.
constexpr uint32_t kFetchesPerStep = 16;
constexpr uint32_t kTableWordCount = 2048;

// With lane_offset = 0, all indices are within the 2 KiB first-level constant cache.
TT_FUNC uint32_t get_fetch_index(uint32_t step, uint32_t fetch, uint32_t lane_offset) {
  return step % 128 + lane_offset + 16 * fetch;
}

// 75% of the candidates are enqueued, which approximates the paths that continue after a bounce.
TT_FUNC bool is_enqueued(uint32_t candidate) { return hash(candidate) % 4 != 0; }

constexpr int kProbeFilterWidth = 129;
constexpr int kProbeFilterHeight = 47;

struct TextureConvolution {
  Convolution job;
  uint64_t image;
};

}  // namespace tiletrace
