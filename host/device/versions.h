// The versions for which stored timings are valid.
#pragma once

#include <string>

#include "host/device/device.h"

namespace tiletrace {

std::string_view get_program_version();

// A hash of the embedded kernels and their register limits, or for the CPU the program version.
std::string get_kernel_version(const DeviceInfo& device);

}  // namespace tiletrace
