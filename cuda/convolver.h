// Runs the glare kernel on its own stream, concurrently with the launches in flight.
#pragma once

#include "cuda/kernels/glare_config.h"
#include "cuda/pipeline.h"

namespace tiletrace::cuda {

class Convolver {
 public:
  // Thread-safe and blocking. The arrays of `convolution` are in host memory.
  void convolve(ModuleCache& modules, const Convolution& convolution);

 private:
  std::mutex mutex_;
  Stream stream_;
  // Reused between calls, since cudaFree synchronizes the device and would stall a batch.
  DeviceMemory memory_;
  size_t capacity_bytes_ = 0;
};

}  // namespace tiletrace::cuda
