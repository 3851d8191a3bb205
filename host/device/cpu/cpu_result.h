// A ResultBuffer in host memory.
#pragma once

#include <algorithm>

#include "host/device/result_buffer.h"
#include "host/support/array.h"

namespace tiletrace {

class CpuResult : public ResultBuffer {
 public:
  explicit CpuResult(size_t size_bytes) : bytes_(size_bytes) {}

  std::byte* get_address() const override { return bytes_.data(); }
  size_t get_size_bytes() const override { return bytes_.size(); }
  DeviceChoice get_device() const override { return {DeviceChoice::Kind::Cpu}; }
  void make_stream_wait(uintptr_t /*stream*/) const override {}

  void copy_to_host(void* destination) const override {
    std::ranges::copy(bytes_, static_cast<std::byte*>(destination));
  }
  void copy_from_host(size_t offset, std::span<const std::byte> source) override {
    std::ranges::copy(source, bytes_.data() + offset);
  }

 private:
  mutable Array<std::byte> bytes_;  // devices and consumers write through get_address()
};

}  // namespace tiletrace
