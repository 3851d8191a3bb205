// Shared state of the GPU microbenchmarks: modules, a stream, scratch memory and peak rates.
#pragma once

#include "cuda/kernels/probe_config.h"
#include "cuda/pipeline.h"
#include "host/benchmark/probe/probe.h"

namespace tiletrace {

// A kernel and its grid size, which is by default the number of resident blocks.
struct ProbeKernel {
  cuda::Kernel kernel;
  uint32_t block_count = 0;
  uint32_t block_size = kProbeBlockSize;

  uint32_t get_thread_count() const { return block_count * block_size; }
};

class ProbeTexture {
 public:
  // Out-of-bounds fetches return zero.
  explicit ProbeTexture(const cudaResourceDesc& resource);
  ~ProbeTexture() { cudaDestroyTextureObject(handle_); }
  ProbeTexture(const ProbeTexture&) = delete;
  ProbeTexture& operator=(const ProbeTexture&) = delete;

  uint64_t get_handle() const { return handle_; }

 private:
  cudaTextureObject_t handle_ = 0;
};

class GpuProbe {
 public:
  GpuProbe(int device_index, Harness& harness);

  Harness& get_harness() const { return harness_; }
  cuda::ModuleCache& get_modules() { return modules_; }
  cudaStream_t get_stream() const { return stream_.get(); }
  int get_attribute(cudaDeviceAttr attribute) const;

  // The multiprocessor clock in GHz: the maximum measured under FMA load, and the rated value.
  double get_measured_clock() const { return measured_clock_; }
  double get_rated_clock() const;
  ReferenceRate get_peak_flops() const;      // in GFLOP/s
  ReferenceRate get_peak_bandwidth() const;  // in GB/s

  ProbeKernel load_kernel(const char* name, std::string_view source = "probe");

  // Clears the counters and results, and returns a job that refers to the scratch memory.
  ProbeJob reset_job(uint32_t step_count);
  size_t get_data_bytes() const { return data_bytes_; }

  // Returns the GPU time of the work that `enqueue` submits to the stream.
  double measure_seconds(const std::function<void()>& enqueue);

  template <class Argument>
  double measure_seconds(const ProbeKernel& kernel, const Argument& argument,
                         uint32_t launch_count = 1) {
    return measure_seconds([&] {
      for (uint32_t i = 0; i < launch_count; ++i) {
        kernel.kernel.launch(kernel.block_count, kernel.block_size, get_stream(), argument);
      }
    });
  }

  // These are stream-ordered. `copy` also synchronizes the stream.
  void clear(void* memory, size_t bytes);
  void enqueue_copy(void* destination, const void* source, size_t bytes);
  void copy(void* destination, const void* source, size_t bytes);

  template <class T>
  std::vector<T> download(const T* source, size_t count) {
    std::vector<T> values(count);
    copy(values.data(), source, count * sizeof(T));
    return values;
  }

  // Compares a sample of `count` device words with their expected values.
  using ExpectedWord = std::function<uint32_t(uint32_t index)>;
  bool verify_words(const uint32_t* words, uint32_t count, const ExpectedWord& expected);

  // Adds a row for a kernel that performs `operation_count` operations per thread and writes one
  // result per thread. Returns the median rate, in billions per second.
  double measure_kernel(const ProbeRow& row, const ProbeKernel& kernel, const ProbeJob& job,
                        double operation_count, const ExpectedWord& expected);

 private:
  Harness& harness_;
  cuda::ModuleCache modules_;
  cuda::ScopedContext context_{modules_.get_properties().context};
  cuda::Stream stream_ = cuda::make_stream();
  cuda::Event start_ = cuda::make_event(true);
  cuda::Event end_ = cuda::make_event(true);
  size_t data_bytes_;
  size_t per_thread_bytes_;
  cuda::DeviceMemory data_, counters_, results_;
  double measured_clock_ = 0;
};

// Fills report.properties and report.kernels.
void query_device_properties(GpuProbe& gpu, ProbeReport& report);

}  // namespace tiletrace
