#include "cuda/convolver.h"

namespace tiletrace::cuda {

void Convolver::convolve(ModuleCache& modules, const Convolution& convolution) {
  const Kernel kernel = modules.load_default_module("glare").get_kernel("convolve");
  const size_t pixel_count = static_cast<size_t>(convolution.width) * convolution.height;
  const size_t tap_count =
      static_cast<size_t>(convolution.filter_width) * convolution.filter_height;
  const size_t size_bytes = (2 * pixel_count + tap_count) * sizeof(float);
  const std::scoped_lock lock(mutex_);
  if (!stream_) stream_ = make_stream();
  if (!memory_ || size_bytes > capacity_bytes_) {
    memory_.reset();
    memory_ = allocate_device(size_bytes);
    capacity_bytes_ = size_bytes;
  }

  cudaStream_t stream = stream_.get();
  Convolution on_gpu = convolution;
  on_gpu.output = reinterpret_cast<float*>(memory_.get());
  on_gpu.image = on_gpu.output + pixel_count;
  on_gpu.filter = on_gpu.image + pixel_count;
  copy_async(on_gpu.image, convolution.image, pixel_count, stream);
  copy_async(on_gpu.filter, convolution.filter, tap_count, stream);
  kernel.launch(count_glare_tiles(on_gpu), kGlareBlockSize, stream, on_gpu);
  // A copy to pageable memory would spin until the kernel ends.
  synchronize_stream(stream, "add glare");
  copy_async(convolution.output, on_gpu.output, pixel_count, stream);
  synchronize_stream(stream, "add glare");
}

}  // namespace tiletrace::cuda
