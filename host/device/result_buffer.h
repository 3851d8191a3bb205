// Rendered pixels in one device's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "host/device/device_choice.h"

namespace tiletrace {

// Held by std::shared_ptr. A buffer stays valid after later renders, and after its scene, engine
// and device are destroyed. All methods are thread-safe. Any thread may release the last reference,
// even while kernels on any stream of the GPU's primary context still read the buffer.
class ResultBuffer {
 public:
  virtual ~ResultBuffer() = default;

  // In host memory for the CPU device, and otherwise in the GPU's. Aligned to at least 64 bytes.
  virtual std::byte* get_address() const = 0;
  virtual size_t get_size_bytes() const = 0;
  // The kind is Cpu or Cuda, never Auto.
  virtual DeviceChoice get_device() const = 0;

  // Makes later work on a consumer's cudaStream_t wait for the contents, without blocking the host.
  // As in DLPack, 1 is the legacy default stream and 2 is the per-thread default stream. Host
  // memory needs no synchronization, so the CPU device ignores the call.
  virtual void make_stream_wait(uintptr_t stream) const = 0;

  // Copies get_size_bytes() bytes, and blocks until the copy is complete.
  virtual void copy_to_host(void* destination) const = 0;
  // `source` may be freed on return.
  virtual void copy_from_host(size_t offset, std::span<const std::byte> source) = 0;
};

}  // namespace tiletrace
