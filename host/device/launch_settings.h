// The six settings that affect performance, but never the image.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace tiletrace {

struct LaunchSettings {
  uint32_t max_registers = 0;  // 0: each kernel's tuned limit
  uint32_t block_size = 0;     // 0: tuned
  uint32_t opt_level = 4;
  uint32_t tile_size = 64;
  uint32_t stream_count = 2;
  uint32_t tiles_per_launch = 0;                            // 0: enough to saturate the device
  auto operator<=>(const LaunchSettings&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct LaunchSetting {
  std::string_view name;  // of the flag
  const char* variable;
  uint32_t LaunchSettings::*member;
  uint32_t min_value;
  uint32_t max_value;
  std::string_view help;

  // Throws UsageError. `origin` names the flag or variable that supplied the text.
  uint32_t parse(std::string_view text, std::string_view origin) const;
};

std::span<const LaunchSetting> get_launch_setting_table();

// User-specified values, by flag name.
using LaunchOverrides = std::map<std::string, uint32_t, std::less<>>;

// Adds environment variables for the settings that have no flag. Throws UsageError.
LaunchOverrides add_environment_overrides(LaunchOverrides flags);

LaunchSettings apply_overrides(LaunchSettings settings, const LaunchOverrides& overrides);

}  // namespace tiletrace
