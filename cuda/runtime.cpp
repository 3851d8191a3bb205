#include "cuda/runtime.h"

#include <fmt/core.h>

#include "cuda/driver.h"

namespace tiletrace::cuda {
namespace {

// A pool would otherwise release its free memory at every synchronization, and map it again for
// the next scene.
constexpr uint64_t kPoolReleaseThreshold = uint64_t{1} << 30;

void check_driver_version(int version) {
  if (version == 0) throw CudaError(cudaErrorInsufficientDriver, "no CUDA driver is installed");
  if (version / 1000 < CUDART_VERSION / 1000) {
    throw CudaError(cudaErrorInsufficientDriver,
                    fmt::format("the driver supports {}, and this build needs {}.0",
                                format_version(version), CUDART_VERSION / 1000));
  }
}

}  // namespace

void* find_entry_point(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault),
        "load the CUDA driver");
  if (function == nullptr)
    throw CudaError(cudaErrorNotSupported, fmt::format("the driver lacks {}", name));
  return function;
}

// A push fails only after the driver has shut down, which the calls in its scope then report.
ScopedContext::ScopedContext(CUcontext context)
    : is_pushed_(DRIVER(cuCtxPushCurrent)(context) == CUDA_SUCCESS) {}

// NOLINTNEXTLINE(bugprone-exception-escape): a driver that can push a context can also pop it.
ScopedContext::~ScopedContext() {
  CUcontext popped = nullptr;
  if (is_pushed_) DRIVER(cuCtxPopCurrent)(&popped);
}

CUcontext get_current_context() {
  CUcontext context = nullptr;
  check(DRIVER(cuCtxGetCurrent)(&context), "query the CUDA context");
  return context;
}

void check(cudaError_t code, const char* action) {
  if (code == cudaSuccess) return;
  cudaGetLastError();
  throw CudaError(code, fmt::format("cannot {}: {}", action, cudaGetErrorString(code)));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return {stream, {get_current_context()}};
}

Event make_event(bool has_timing) {
  cudaEvent_t event = nullptr;
  const unsigned flags = cudaEventBlockingSync | (has_timing ? 0 : cudaEventDisableTiming);
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return {event, {get_current_context()}};
}

DeviceMemory allocate_device(size_t size_bytes) {
  void* memory = nullptr;
  const cudaError_t code = cudaMalloc(&memory, size_bytes);
  if (code == cudaErrorMemoryAllocation) throw make_out_of_memory_error(size_bytes, "a buffer");
  check(code, "allocate GPU memory");
  return {static_cast<std::byte*>(memory), {get_current_context()}};
}

PinnedMemory allocate_pinned(size_t size_bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, size_bytes), "allocate pinned memory");
  return {static_cast<std::byte*>(memory), {get_current_context()}};
}

void synchronize_stream(cudaStream_t stream, const char* action) {
  const Event event = make_event();
  check(cudaEventRecord(event.get(), stream), action);
  check(cudaEventSynchronize(event.get()), action);
}

DeviceProperties open_gpu(int index) {
  DeviceProperties gpu{index};
  check(cudaDriverGetVersion(&gpu.driver_version), "load the CUDA driver");
  check_driver_version(gpu.driver_version);
  int gpu_count = 0;
  check(cudaGetDeviceCount(&gpu_count), "find a GPU");
  if (index >= gpu_count) {
    throw CudaError(
        cudaErrorInvalidDevice,
        fmt::format("GPU index {} is out of range: the maximum is {}", index, gpu_count - 1));
  }
  CUdevice device = 0;
  check(DRIVER(cuDeviceGet)(&device, index), "initialize the GPU");
  check(DRIVER(cuDevicePrimaryCtxRetain)(&gpu.context, device), "initialize the GPU");
  const ScopedContext scope(gpu.context);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "query the GPU");
  gpu.name = properties.name;
  gpu.compute_capability = 10 * properties.major + properties.minor;
  gpu.multiprocessor_count = properties.multiProcessorCount;
  gpu.registers_per_block = properties.regsPerBlock;
  gpu.threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor;
  return gpu;
}

MemoryPool make_memory_pool(const DeviceProperties& gpu) {
  int is_supported = 0;
  check(cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, gpu.index),
        "query the GPU");
  if (is_supported == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu.index};
  cudaMemPool_t handle = nullptr;
  check(cudaMemPoolCreate(&handle, &properties), "create a memory pool");
  MemoryPool pool(handle, {gpu.context});
  uint64_t threshold = kPoolReleaseThreshold;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &threshold),
        "create a memory pool");
  return pool;
}

std::string format_version(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

size_t get_free_memory_bytes() {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "query the GPU's memory");
  return free_bytes;
}

CudaError make_out_of_memory_error(size_t size_bytes, const std::string& purpose) {
  cudaGetLastError();
  return {cudaErrorMemoryAllocation,
          fmt::format("out of GPU memory: {} needs {} MB, and {} MB are free", purpose,
                      size_bytes / 1'000'000 + 1, get_free_memory_bytes() / 1'000'000)};
}

}  // namespace tiletrace::cuda
