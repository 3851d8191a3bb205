#include <map>
#include <mutex>

#include "cuda/runtime.h"
#include "host/device/gpu_copy.h"

namespace tiletrace {
namespace {

// open_gpu queries the GPU's properties, which is too slow for every copy.
CUctx_st* get_primary_context(int gpu_index) {
  static std::mutex mutex;
  static std::map<int, CUctx_st*> contexts;
  const std::scoped_lock lock(mutex);
  CUctx_st*& context = contexts[gpu_index];
  if (context == nullptr) context = cuda::open_gpu(gpu_index).context;
  return context;
}

}  // namespace

void copy_from_gpu(int gpu_index, const std::byte* source, std::span<std::byte> destination) {
  const cuda::ScopedContext scope(get_primary_context(gpu_index));
  cuda::check(cudaMemcpy(destination.data(), source, destination.size(), cudaMemcpyDefault),
              "copy an array from the GPU");
}

}  // namespace tiletrace
