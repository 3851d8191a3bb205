// The value of --device.
#pragma once

namespace tiletrace {

struct DeviceChoice {
  enum class Kind { Auto, Cpu, Cuda };
  Kind kind = Kind::Auto;
  int index = 0;

  bool operator==(const DeviceChoice&) const = default;
};

}  // namespace tiletrace
