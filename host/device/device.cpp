#include "host/device/device.h"

#include "host/device/gpu_copy.h"
#include "host/support/error.h"

namespace tiletrace {

#ifndef TILETRACE_HAS_CUDA
std::unique_ptr<Device> open_cuda_device(int /*index*/) {
  throw Error("this build has no CUDA support: " TILETRACE_CPU_ONLY_REASON);
}

void copy_from_gpu(int /*gpu_index*/, const std::byte* /*source*/,
                   std::span<std::byte> /*destination*/) {
  throw Error("this build has no CUDA support: " TILETRACE_CPU_ONLY_REASON);
}
#endif

OpenedDevice open_device(const DeviceChoice& choice) {
  if (choice.kind == DeviceChoice::Kind::Cpu) return {open_cpu_device()};
  try {
    return {open_cuda_device(choice.index)};
  } catch (const std::runtime_error& error) {
    if (choice.kind == DeviceChoice::Kind::Cuda) throw;
    return {open_cpu_device(), error.what()};
  }
}

}  // namespace tiletrace
