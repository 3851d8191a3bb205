// Microbenchmarks of global memory: bandwidth, host transfers and pointer chasing.
#include <algorithm>

#include "host/benchmark/probe/chains.h"
#include "host/benchmark/probe/cuda_probe.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

// Passes over the buffer in one run, which amortize the launch latency.
constexpr uint32_t kPassCount = 8;
constexpr size_t kTransferWords = size_t{16} << 20;
constexpr uint32_t kChaseSteps = 1024;

// Writes the buffer and reads it back, with accesses of `word_count` words.
void measure_bandwidth(GpuProbe& gpu, uint32_t word_count, const char* write_row,
                       const char* read_row) {
  const ProbeKernel reader = gpu.load_kernel(word_count == 1 ? "read_4" : "read_16");
  ProbeKernel writer = gpu.load_kernel(word_count == 1 ? "write_4" : "write_16");
  writer.block_count = reader.block_count;
  const uint32_t thread_count = reader.get_thread_count();
  const size_t step_bytes = sizeof(uint32_t) * word_count * thread_count;
  ProbeJob job = gpu.reset_job(gpu.get_data_bytes() / step_bytes);
  job.value = word_count;
  const auto expected = [&](uint32_t thread) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < job.step_count * word_count; ++i) {
      sum += make_test_word((i / word_count * thread_count + thread) * word_count + i % word_count,
                            job.value);
    }
    return sum;
  };
  const auto measure_row = [&](const char* name, const ProbeKernel& kernel) {
    const auto run = [&] { return gpu.measure_seconds(kernel, job, kPassCount); };
    const auto check = [&] {
      if (&kernel == &writer) gpu.measure_seconds(reader, job);  // sums the written words
      return gpu.verify_words(job.results, thread_count, expected);
    };
    gpu.clear(job.results, thread_count * sizeof(uint32_t));
    gpu.get_harness().measure({name, "GB/s", gpu.get_peak_bandwidth()},
                              {kGiga * kPassCount * step_bytes * job.step_count, run, check});
  };
  measure_row(write_row, writer);
  measure_row(read_row, reader);
}

void measure_transfers(GpuProbe& gpu, const std::string& kind, uint32_t* host, uint32_t seed) {
  uint32_t* device = gpu.reset_job(0).data;
  const size_t bytes = kTransferWords * sizeof(uint32_t);
  const auto make_word = [seed](uint32_t i) { return make_test_word(i, seed); };
  const auto measure = [&](const char* direction, void* destination, const void* source,
                           const std::function<bool()>& check) {
    const auto run = [&] {
      return gpu.measure_seconds([&] { gpu.enqueue_copy(destination, source, bytes); });
    };
    gpu.get_harness().measure({kind + direction, "GB/s"}, {kGiga * bytes, run, check});
  };
  for (uint32_t i = 0; i < kTransferWords; ++i) host[i] = make_word(i);
  measure(", to the card", device, host,
          [&] { return gpu.verify_words(device, kTransferWords, make_word); });
  std::fill_n(host, kTransferWords, 0);
  measure(", from the card", host, device, [&] {
    return verify_sample(kTransferWords, [&](uint32_t i) { return host[i] == make_word(i); });
  });
}

void chase_on_gpu(GpuProbe& gpu, const ChaseTest& chase) {
  ProbeKernel kernel = gpu.load_kernel("chase");
  // One warp per block distributes few threads over as many multiprocessors as possible.
  if (chase.thread_count != 0) kernel = {kernel.kernel, chase.thread_count / 32, 32};
  const ProbeJob job = gpu.reset_job(chase.step_count != 0 ? chase.step_count : kChaseSteps);
  const PointerChains& chains = chase.chains;
  std::vector<uint32_t> starts(kernel.get_thread_count());
  for (uint32_t i = 0; i < starts.size(); ++i) starts[i] = chains.get_link(i, 0);
  gpu.copy(job.counters, starts.data(), starts.size() * sizeof(uint32_t));
  gpu.copy(job.data, chains.get_links().data(), chains.get_links().size() * sizeof(uint32_t));
  gpu.measure_kernel(chase.row, kernel, job, job.step_count,
                     [&](uint32_t i) { return chains.compute_checksum(i, 0, job.step_count); });
}

}  // namespace

void probe_global_memory(GpuProbe& gpu) {
  measure_bandwidth(gpu, 1, "write 4 bytes", "read 4 bytes");
  measure_bandwidth(gpu, 4, "write 16 bytes", kWideReadRow);
}

void probe_transfers(GpuProbe& gpu) {
  const cuda::PinnedMemory pinned = cuda::allocate_pinned(kTransferWords * sizeof(uint32_t));
  measure_transfers(gpu, "pinned", reinterpret_cast<uint32_t*>(pinned.get()), 2);
  std::vector<uint32_t> pageable(kTransferWords);
  measure_transfers(gpu, "pageable", pageable.data(), 3);
}

void probe_chase(GpuProbe& gpu) {
  for_each_chase([&gpu](const ChaseTest& chase) { chase_on_gpu(gpu, chase); });
}

}  // namespace tiletrace
