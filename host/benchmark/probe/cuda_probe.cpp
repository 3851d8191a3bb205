#include "host/benchmark/probe/cuda_probe.h"

#include <algorithm>

#include "host/benchmark/probe/chains.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

constexpr uint32_t kFmaSteps = 512;
// Long enough for an idle GPU to reach its operating clock.
constexpr double kWarmUpSeconds = 0.15;

// Much larger than any L2 cache, and small enough for a 2 GB GPU.
size_t choose_data_bytes() {
  return cuda::get_free_memory_bytes() > 3 * kLargestWorkingSet ? 2 * kLargestWorkingSet
                                                                : kLargestWorkingSet;
}

uint32_t* cast_to_words(const cuda::DeviceMemory& memory) {
  return reinterpret_cast<uint32_t*>(memory.get());
}

}  // namespace

ProbeTexture::ProbeTexture(const cudaResourceDesc& resource) {
  cudaTextureDesc sampler{};
  sampler.addressMode[0] = sampler.addressMode[1] = cudaAddressModeBorder;
  cuda::check(cudaCreateTextureObject(&handle_, &resource, &sampler, nullptr), "create a texture");
}

GpuProbe::GpuProbe(int device_index, Harness& harness)
    : harness_(harness),
      modules_(cuda::open_gpu(device_index)),
      data_bytes_(choose_data_bytes()),
      per_thread_bytes_(sizeof(uint32_t) *
                        std::max(modules_.get_properties().multiprocessor_count, 4) *
                        modules_.get_properties().threads_per_multiprocessor),
      data_(cuda::allocate_device(data_bytes_)),
      counters_(cuda::allocate_device(per_thread_bytes_)),
      results_(cuda::allocate_device(per_thread_bytes_)) {
  const ProbeKernel fma = load_kernel("multiply_add");
  const ProbeJob job = reset_job(kFmaSteps);
  for (double elapsed_seconds = 0; elapsed_seconds < kWarmUpSeconds;) {
    elapsed_seconds += measure_seconds(fma, job);
    // A warp that stalls between reading the two timers underestimates the clock, so use the
    // maximum.
    const std::vector<uint32_t> cycles_and_times = download(job.counters, 2 * fma.block_count);
    for (size_t i = 0; i < cycles_and_times.size(); i += 2) {
      measured_clock_ =
          std::max(measured_clock_, 1.0 * cycles_and_times[i] / cycles_and_times[i + 1]);
    }
  }
}

int GpuProbe::get_attribute(cudaDeviceAttr attribute) const {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, attribute, modules_.get_properties().index),
              "query the GPU");
  return value;
}

double GpuProbe::get_rated_clock() const { return 1e-6 * get_attribute(cudaDevAttrClockRate); }

// No device attribute gives the FP32 lane count; it is from the CUDA programming guide.
ReferenceRate GpuProbe::get_peak_flops() const {
  const cuda::DeviceProperties& properties = modules_.get_properties();
  const int lane_count = properties.compute_capability == 80 ? 64 : 128;
  return {"FMA peak", 2 * measured_clock_ * lane_count * properties.multiprocessor_count, true};
}

// The factor 2 is for double data rate.
ReferenceRate GpuProbe::get_peak_bandwidth() const {
  const double clock = 1e-6 * get_attribute(cudaDevAttrMemoryClockRate);
  return {"memory bus", 2 * clock * get_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8, true};
}

ProbeKernel GpuProbe::load_kernel(const char* name, std::string_view source) {
  const cuda::EmbeddedModule& embedded = cuda::find_module(source, 0);
  const cuda::Kernel function =
      modules_.load_module(embedded, embedded.max_registers, cuda::kMaxOptimizationLevel)
          .get_kernel(name);
  const int block_count = function.get_resident_block_count(kProbeBlockSize) *
                          modules_.get_properties().multiprocessor_count;
  return {function, static_cast<uint32_t>(block_count)};
}

ProbeJob GpuProbe::reset_job(uint32_t step_count) {
  clear(counters_.get(), per_thread_bytes_);
  clear(results_.get(), per_thread_bytes_);
  return {.step_count = step_count,
          .data = cast_to_words(data_),
          .counters = cast_to_words(counters_),
          .results = cast_to_words(results_)};
}

double GpuProbe::measure_seconds(const std::function<void()>& enqueue) {
  const char* action = "time the GPU";
  cuda::check(cudaEventRecord(start_.get(), get_stream()), action);
  enqueue();
  cuda::check(cudaEventRecord(end_.get(), get_stream()), action);
  cuda::check(cudaEventSynchronize(end_.get()), action);
  float milliseconds = 0;
  cuda::check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), action);
  return 1e-3 * milliseconds;
}

void GpuProbe::clear(void* memory, size_t bytes) {
  cuda::check(cudaMemsetAsync(memory, 0, bytes, get_stream()), "clear GPU memory");
}

void GpuProbe::enqueue_copy(void* destination, const void* source, size_t bytes) {
  cuda::check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, get_stream()),
              "copy memory");
}

void GpuProbe::copy(void* destination, const void* source, size_t bytes) {
  enqueue_copy(destination, source, bytes);
  cuda::check(cudaStreamSynchronize(get_stream()), "copy memory");
}

bool GpuProbe::verify_words(const uint32_t* words, uint32_t count, const ExpectedWord& expected) {
  const std::vector<uint32_t> actual = download(words, count);
  return verify_sample(count, [&](uint32_t i) { return actual[i] == expected(i); });
}

double GpuProbe::measure_kernel(const ProbeRow& row, const ProbeKernel& kernel, const ProbeJob& job,
                                double operation_count, const ExpectedWord& expected) {
  const uint32_t thread_count = kernel.get_thread_count();
  const auto run = [&] { return measure_seconds(kernel, job); };
  const auto check = [&] { return verify_words(job.results, thread_count, expected); };
  return harness_.measure(row, {kGiga * operation_count * thread_count, run, check}).median;
}

// With job.value = 1 each FMA adds 1, which is exact in single precision.
void probe_fma(GpuProbe& gpu) {
  const uint32_t operation_count = kFmaSteps * kFmaChainCount * kFmasPerChain;
  const auto expected = [](uint32_t thread) {
    return operation_count + kFmaChainCount * (thread % kProbeBlockSize) +
           kFmaChainCount * (kFmaChainCount - 1) / 2;
  };
  gpu.measure_kernel({kFmaRow, "GFLOP/s", gpu.get_peak_flops()}, gpu.load_kernel("multiply_add"),
                     gpu.reset_job(kFmaSteps), 2 * operation_count, expected);
}

}  // namespace tiletrace
