// The GPU memory of rendered arrays, which other libraries read on streams of their own.
#pragma once

#include <mutex>
#include <vector>

#include "cuda/scene_memory.h"

namespace tiletrace::cuda {

// Thread-safe. Except in the destructor, the GPU's context must be current.
class ResultPool {
 public:
  explicit ResultPool(const DeviceProperties& gpu);
  ~ResultPool();
  ResultPool(const ResultPool&) = delete;
  ResultPool& operator=(const ResultPool&) = delete;

  CUctx_st* get_context() const { return stream_.get_deleter().context; }
  // The stream that orders the buffers' allocations and copies.
  cudaStream_t get_stream() const { return stream_.get(); }

  // On return, any stream may use the buffer.
  std::unique_ptr<SceneBuffer> allocate_buffer(size_t size_bytes);
  // The streams that still read the buffer are unknown, so it is freed only after the entire
  // context has been synchronized. Small buffers share one synchronization.
  void release_buffer(std::unique_ptr<SceneBuffer> buffer);

 private:
  MemoryPool pool_;
  Stream stream_ = make_stream();
  std::mutex mutex_;
  std::vector<std::unique_ptr<SceneBuffer>> released_buffers_;
  size_t released_bytes_ = 0;
};

}  // namespace tiletrace::cuda
