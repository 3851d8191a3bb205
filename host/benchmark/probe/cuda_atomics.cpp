// Microbenchmarks of atomic additions and of queues built from them.
#include <numeric>

#include "host/benchmark/probe/cuda_probe.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

// Approximately the path count of one launch.
constexpr uint32_t kCandidateCount = 8 << 20;
constexpr uint32_t kWordsPerEntry = 4;

uint32_t sum_device_words(GpuProbe& gpu, const uint32_t* words, size_t count) {
  const std::vector<uint32_t> values = gpu.download(words, count);
  return std::accumulate(values.begin(), values.end(), 0U);
}

// Clears the counters before each run.
void measure_atomics(GpuProbe& gpu, const ProbeRow& row, const ProbeKernel& kernel,
                     const ProbeJob& job, double operation_count,
                     const std::function<bool()>& check) {
  const auto run = [&] {
    gpu.clear(job.counters, kernel.get_thread_count() * sizeof(uint32_t));
    return gpu.measure_seconds(kernel, job);
  };
  gpu.get_harness().measure(row, {kGiga * operation_count, run, check});
}

void measure_atomic_add(GpuProbe& gpu, const char* name, bool is_shared, bool is_contended) {
  const ProbeKernel kernel = gpu.load_kernel(is_shared ? "add_shared" : "add_global");
  ProbeJob job = gpu.reset_job((is_shared ? 16 : 1) * (is_contended ? 32 : 1024));
  job.stride = is_contended ? 0 : 1;
  job.value = 3;
  const uint32_t threads_per_address =
      !is_contended ? 1 : (is_shared ? kProbeBlockSize : kernel.get_thread_count());
  const auto check = [&] {
    return gpu.verify_words(
        is_shared ? job.results : job.counters, kernel.get_thread_count() / threads_per_address,
        [&](uint32_t) { return job.value * job.step_count * threads_per_address; });
  };
  measure_atomics(gpu, {name, "G atomics/s"}, kernel, job,
                  1.0 * job.step_count * kernel.get_thread_count(), check);
}

void measure_counter(GpuProbe& gpu) {
  const ProbeKernel kernel = gpu.load_kernel("increment_counter");
  const ProbeJob job = gpu.reset_job(255);
  const uint64_t count = uint64_t{job.step_count} * kernel.get_thread_count();
  measure_atomics(gpu, {"counter", "G numbers/s"}, kernel, job, count, [&] {
    return gpu.download(job.counters, 1)[0] == count &&
           sum_device_words(gpu, job.results, kernel.get_thread_count()) ==
               static_cast<uint32_t>(count * (count - 1) / 2);
  });
}

void measure_queue(GpuProbe& gpu, const char* append_row, const char* append_kernel,
                   const char* consume_row, const char* consume_kernel) {
  const ProbeKernel producer = gpu.load_kernel(append_kernel, "probe_queue");
  ProbeJob job = gpu.reset_job(kCandidateCount / producer.get_thread_count());
  job.stride = 0;
  uint32_t count = 0;
  uint32_t sum = 0;
  for (uint32_t i = 0; i < job.step_count * producer.get_thread_count(); ++i) {
    if (!is_enqueued(i)) continue;
    ++count;
    sum += i;
  }
  gpu.clear(job.data, sizeof(uint32_t) * kWordsPerEntry * count);
  measure_atomics(gpu, {append_row, "G entries/s"}, producer, job, count, [&] {
    return gpu.download(job.counters, 1)[0] == count &&
           sum_device_words(gpu, job.data, kWordsPerEntry * count) == sum;
  });

  const ProbeKernel consumer = gpu.load_kernel(consume_kernel, "probe_queue");
  job.step_count = count;
  measure_atomics(gpu, {consume_row, "G entries/s"}, consumer, job, count, [&] {
    return sum_device_words(gpu, job.results, consumer.get_thread_count()) == sum;
  });
}

}  // namespace

void probe_atomics(GpuProbe& gpu) {
  measure_atomic_add(gpu, "shared, a word to a thread", true, false);
  measure_atomic_add(gpu, "shared, a word to a block", true, true);
  measure_atomic_add(gpu, "global, a word to a thread", false, false);
  measure_atomic_add(gpu, "global, one word for all", false, true);
  measure_counter(gpu);
}

void probe_queue(GpuProbe& gpu) {
  measure_queue(gpu, "append, plain", "append_plain", "consume, plain", "consume_plain");
  measure_queue(gpu, kWarpAppendRow, "append_by_warp", "consume, by warp", "consume_by_warp");
}

}  // namespace tiletrace
