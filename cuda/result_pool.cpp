#include "cuda/result_pool.h"

namespace tiletrace::cuda {
namespace {

constexpr size_t kMaxReleasedBytes = size_t{16} << 20;
constexpr size_t kMaxReleasedBufferCount = 64;

}  // namespace

ResultPool::ResultPool(const DeviceProperties& gpu) : pool_(make_memory_pool(gpu)) {}

ResultPool::~ResultPool() {
  const ScopedContext scope(get_context());
  if (!released_buffers_.empty()) cudaDeviceSynchronize();
}

std::unique_ptr<SceneBuffer> ResultPool::allocate_buffer(size_t size_bytes) {
  try {
    auto buffer = std::make_unique<SceneBuffer>(size_bytes, pool_.get(), stream_.get());
    check(cudaStreamSynchronize(stream_.get()), "allocate GPU memory");
    return buffer;
  } catch (const CudaError& error) {
    if (error.get_code() != cudaErrorMemoryAllocation) throw;
    throw make_out_of_memory_error(size_bytes, "an array of rendered pixels");
  }
}

void ResultPool::release_buffer(std::unique_ptr<SceneBuffer> buffer) {
  std::unique_lock lock(mutex_);
  released_bytes_ += buffer->get_size_bytes();
  released_buffers_.push_back(std::move(buffer));
  if (released_bytes_ < kMaxReleasedBytes && released_buffers_.size() < kMaxReleasedBufferCount)
    return;
  std::vector<std::unique_ptr<SceneBuffer>> buffers;
  buffers.swap(released_buffers_);
  released_bytes_ = 0;
  lock.unlock();
  // Destructors call this, and a failure of the context is reported by its next checked call.
  cudaDeviceSynchronize();
}

}  // namespace tiletrace::cuda
