// The tuning cache: launch settings saved by `tune`, and their precedence among other sources.
#pragma once

#include <filesystem>

#include "host/device/device.h"

namespace tiletrace {

// The value "off" disables reading the tuning cache.
constexpr const char* kTuningVariable = "TILETRACE_TUNING";

struct ResolvedLaunchSettings {
  LaunchSettings settings;
  std::vector<std::string> notes;  // for the user
};

// In descending precedence: flag, environment variable, tuning cache, built-in value. Cached values
// are ignored if they exceed the device's limits in combination with the user's. Throws UsageError
// for a malformed variable.
ResolvedLaunchSettings resolve_launch_settings(Device& device, const LaunchOverrides& flags);

// The maximum stream count that resolve_launch_settings can return for any device. Opens no device.
uint32_t get_max_stream_count(const LaunchOverrides& flags);

// Returns $XDG_STATE_HOME/tiletrace/`name`, or an empty path if the user has no home directory.
std::filesystem::path get_state_directory(const std::filesystem::path& name);

// Each device and kernel version has a separate file, so writers need no lock. Creates the file's
// directory, and throws Error if the file is not writable.
std::filesystem::path prepare_tuning_file(const DeviceInfo& device);

void save_tuning(const std::filesystem::path& file, const LaunchSettings& settings);

// The settings that differ from the built-in ones, as flags: "--block-size 64 --streams 3".
std::string format_settings(const LaunchSettings& settings);

}  // namespace tiletrace
