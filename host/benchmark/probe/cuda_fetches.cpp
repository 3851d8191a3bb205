// Microbenchmarks of 4-byte fetches from tables that fit in the first-level caches.
#include <algorithm>
#include <optional>

#include "host/benchmark/probe/cuda_probe.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

constexpr uint32_t kBankCount = 32;

// A source is read only if its stride is set.
struct FetchTest {
  const char* kernel;
  std::optional<uint32_t> stride;  // in shared memory or the texture
  std::optional<uint32_t> constant_stride;
  uint32_t step_count = 512;
};

uint32_t compute_checksum(uint32_t step_count, uint32_t lane, std::optional<uint32_t> stride) {
  uint32_t sum = 0;
  for (uint32_t i = 0; stride && i < step_count * kFetchesPerStep; ++i) {
    sum +=
        make_test_word(get_fetch_index(i / kFetchesPerStep, i % kFetchesPerStep, lane * *stride));
  }
  return sum;
}

cudaResourceDesc upload_table(GpuProbe& gpu) {
  std::vector<uint32_t> table(kTableWordCount);
  for (uint32_t i = 0; i < kTableWordCount; ++i) table[i] = make_test_word(i);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {gpu.reset_job(0).data,
                         {32, 0, 0, 0, cudaChannelFormatKindUnsigned},
                         kTableWordCount * sizeof(uint32_t)};
  gpu.copy(resource.res.linear.devPtr, table.data(), resource.res.linear.sizeInBytes);
  return resource;
}

// The combined rate of two equally frequent fetch types if they were serialized.
ReferenceRate make_serialized_reference(double first, double second) {
  return {"taking turns", 2 / (1 / first + 1 / second)};  // a released value of share_of
}

}  // namespace

void probe_fetches(GpuProbe& gpu) {
  const ProbeTexture table(upload_table(gpu));
  const auto measure = [&](const char* name, const FetchTest& test, ReferenceRate reference = {}) {
    const ProbeKernel kernel = gpu.load_kernel(test.kernel);
    ProbeJob job = gpu.reset_job(test.step_count);
    job.stride = test.stride.value_or(0);
    job.constant_stride = test.constant_stride.value_or(0);
    job.texture = table.get_handle();
    const auto expected = [&](uint32_t thread) {
      return compute_checksum(job.step_count, thread % 32, test.stride) +
             compute_checksum(job.step_count, thread % 32, test.constant_stride);
    };
    const int source_count = test.stride && test.constant_stride ? 2 : 1;
    return gpu.measure_kernel({name, "G fetches/s", std::move(reference)}, kernel, job,
                              source_count * kFetchesPerStep * job.step_count, expected);
  };
  const double clock = std::max(gpu.get_measured_clock(), gpu.get_rated_clock());
  const ReferenceRate banks{
      "all banks", clock * kBankCount * gpu.get_modules().get_properties().multiprocessor_count,
      true};

  const double constant = measure("constant, one address to a warp", {"fetch_constant", {}, 0});
  measure("constant, 32 addresses", {"fetch_constant", {}, 1, 32});
  const double shared = measure("shared", {"fetch_shared", 1, {}, 2048}, banks);
  measure("shared, 32-way bank conflicts", {"fetch_shared", kBankCount, {}, 64}, banks);
  const double texture = measure("texture", {"fetch_texture", 1});
  measure("shared with constant", {"fetch_shared_constant", 1, 0},
          make_serialized_reference(shared, constant));
  measure("texture with constant", {"fetch_texture_constant", 1, 0},
          make_serialized_reference(texture, constant));
}

}  // namespace tiletrace
