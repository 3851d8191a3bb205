// Lists of values for the launch settings, and their combinations.
#pragma once

#include "host/benchmark/tuning/workload.h"
#include "host/device/device.h"

namespace tiletrace::tuning {

// Represents "default" in a list: the setting's value without its flag.
constexpr uint32_t kDefaultValue = UINT32_MAX;

struct Axis {
  uint32_t LaunchSettings::*member;
  std::vector<uint32_t> values;
};

using Grid = std::vector<Axis>;

// Removes the launch settings from `options`, and parses each as a list. Throws UsageError.
Grid extract_grid(std::vector<OptionArgument>& options);

// Whether the setting has any effect on the CPU.
bool applies_to_cpu(uint32_t LaunchSettings::*member);
std::vector<LaunchSetting> list_applicable_settings(const DeviceInfo& device);

// Removes the axes that have no effect on the CPU, and logs a note.
void remove_gpu_axes(Grid& grid, const Listener& listener);

LaunchSettings apply_axis_value(LaunchSettings settings, const Axis& axis, uint32_t value,
                                const LaunchSettings& defaults);

// Returns the distinct combinations; the last axis varies fastest.
std::vector<LaunchSettings> enumerate_combinations(const Grid& grid,
                                                   const LaunchSettings& defaults);

}  // namespace tiletrace::tuning
