#include "host/device/cuda/cuda_result.h"

#include <bit>

namespace tiletrace {
namespace {

// A launch is complete before its buffer is returned, so only copy_from_host can leave work
// pending, which is on the pool's stream.
class CudaResult : public ResultBuffer {
 public:
  CudaResult(std::shared_ptr<cuda::ResultPool> pool, int gpu_index, size_t size_bytes)
      : pool_(std::move(pool)),
        gpu_index_(gpu_index),
        buffer_(pool_->allocate_buffer(size_bytes)) {}

  ~CudaResult() override {
    const cuda::ScopedContext scope(pool_->get_context());
    pool_->release_buffer(std::move(buffer_));
  }

  std::byte* get_address() const override { return buffer_->get_address(); }
  size_t get_size_bytes() const override { return buffer_->get_size_bytes(); }
  DeviceChoice get_device() const override { return {DeviceChoice::Kind::Cuda, gpu_index_}; }

  // The handles cudaStreamLegacy and cudaStreamPerThread have DLPack's values.
  void make_stream_wait(uintptr_t stream) const override {
    const cuda::ScopedContext scope(pool_->get_context());
    const cuda::Event event = cuda::make_event();
    cuda::check(cudaEventRecord(event.get(), pool_->get_stream()), "record a CUDA event");
    cuda::check(cudaStreamWaitEvent(std::bit_cast<cudaStream_t>(stream), event.get(), 0),
                "make the consumer's stream wait for the rendered pixels");
  }

  void copy_to_host(void* destination) const override {
    const cuda::ScopedContext scope(pool_->get_context());
    cuda::copy_async(static_cast<std::byte*>(destination), get_address(), get_size_bytes(),
                     pool_->get_stream());
    cuda::check(cudaStreamSynchronize(pool_->get_stream()), "copy pixels from the GPU");
  }

  // A copy from pageable memory returns once the driver has staged the source.
  void copy_from_host(size_t offset, std::span<const std::byte> source) override {
    const cuda::ScopedContext scope(pool_->get_context());
    cuda::copy_async(get_address() + offset, source.data(), source.size(), pool_->get_stream());
  }

 private:
  std::shared_ptr<cuda::ResultPool> pool_;
  int gpu_index_;
  std::unique_ptr<cuda::SceneBuffer> buffer_;
};

}  // namespace

std::shared_ptr<ResultBuffer> allocate_cuda_result(std::shared_ptr<cuda::ResultPool> pool,
                                                   int gpu_index, size_t size_bytes) {
  return std::make_shared<CudaResult>(std::move(pool), gpu_index, size_bytes);
}

}  // namespace tiletrace
