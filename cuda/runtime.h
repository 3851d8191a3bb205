// RAII wrappers for CUDA handles. Every failed call throws a CudaError.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

struct CUctx_st;

namespace tiletrace::cuda {

class CudaError : public std::runtime_error {
 public:
  CudaError(cudaError_t code, const std::string& message) : runtime_error(message), code_(code) {}
  cudaError_t get_code() const { return code_; }

 private:
  cudaError_t code_;
};

// Throws a CudaError with the message "cannot {action}: ..." unless `code` is cudaSuccess.
void check(cudaError_t code, const char* action);

// Makes `context` current on this thread, and restores the caller's context, and with it the
// caller's device, on destruction. The functions of this directory need one in scope: the runtime
// API would otherwise use the caller's device, or bind GPU 0 to the thread.
class ScopedContext {
 public:
  explicit ScopedContext(CUctx_st* context);
  ~ScopedContext();
  ScopedContext(const ScopedContext&) = delete;
  ScopedContext& operator=(const ScopedContext&) = delete;

 private:
  bool is_pushed_;
};

CUctx_st* get_current_context();

// Destroys a handle in the context that created it, on any thread.
template <auto kDestroy>
struct Deleter {
  CUctx_st* context;

  template <class T>
  void operator()(T* handle) const {
    const ScopedContext scope(context);
    kDestroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Deleter<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Deleter<cudaEventDestroy>>;
using DeviceMemory = std::unique_ptr<std::byte, Deleter<cudaFree>>;
using PinnedMemory = std::unique_ptr<std::byte, Deleter<cudaFreeHost>>;
using MemoryPool = std::unique_ptr<CUmemPoolHandle_st, Deleter<cudaMemPoolDestroy>>;

Stream make_stream();
// A thread that synchronizes on the event sleeps instead of spinning.
Event make_event(bool has_timing = false);
DeviceMemory allocate_device(size_t size_bytes);
PinnedMemory allocate_pinned(size_t size_bytes);

// Copies in either direction. Kernel arguments declare their input arrays as const.
template <class T>
void copy_async(const T* destination, const T* source, size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(const_cast<T*>(destination), source, count * sizeof(T), cudaMemcpyDefault,
                        stream),
        "copy data to or from the GPU");
}

// Sleeps until `stream` is idle, whatever the context's flags. cudaStreamSynchronize would spin.
void synchronize_stream(cudaStream_t stream, const char* action);

struct DeviceProperties {
  int index = 0;
  CUctx_st* context = nullptr;  // the primary context, shared with the host application
  std::string name;
  int compute_capability = 0;  // 90 for 9.0
  int multiprocessor_count = 0;
  int registers_per_block = 0;
  int threads_per_multiprocessor = 0;
  int driver_version = 0;  // 13000 for 13.0
};

// Retains the GPU's primary context for the process lifetime, without making it current.
DeviceProperties open_gpu(int index);

// Creates a private stream-ordered pool. Returns null if the GPU does not support memory pools.
MemoryPool make_memory_pool(const DeviceProperties& gpu);

// Converts 13000 to "CUDA 13.0".
std::string format_version(int version);

size_t get_free_memory_bytes();

// The message gives the requested and the free size.
CudaError make_out_of_memory_error(size_t size_bytes, const std::string& purpose);

}  // namespace tiletrace::cuda
