#include "host/device/launch_settings.h"

#include <cstdlib>

#include "host/support/value_parser.h"

namespace tiletrace {

std::span<const LaunchSetting> get_launch_setting_table() {
  using S = LaunchSettings;
  static constexpr LaunchSetting kTable[] = {
      {"max-registers", "TILETRACE_MAX_REGISTERS", &S::max_registers, 16, 255,
       "Register limit of the path-tracing kernels (default: tuned)"},
      {"block-size", "TILETRACE_BLOCK_SIZE", &S::block_size, 1, 1024,
       "Threads per block of the path-tracing kernels (default: tuned)"},
      {"opt-level", "TILETRACE_OPT_LEVEL", &S::opt_level, 0, 4,
       "The PTX compiler's optimization level (default: 4)"},
      {"tile-size", "TILETRACE_TILE_SIZE", &S::tile_size, 1, 2048,
       "Tile width and height in pixels (default: 64)"},
      {"streams", "TILETRACE_STREAMS", &S::stream_count, 1, 32, "CUDA streams (default: 2)"},
      {"tiles-per-launch", "TILETRACE_TILES_PER_LAUNCH", &S::tiles_per_launch, 1, 1 << 20,
       "Tiles in one launch (default: enough to saturate the GPU)"},
  };
  return kTable;
}

uint32_t LaunchSetting::parse(std::string_view text, std::string_view origin) const {
  return parse_with_name(origin, [&] { return parse_count(text, min_value, max_value); });
}

LaunchOverrides add_environment_overrides(LaunchOverrides flags) {
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const char* text = std::getenv(setting.variable);
    if (text != nullptr) flags.emplace(setting.name, setting.parse(text, setting.variable));
  }
  return flags;
}

LaunchSettings apply_overrides(LaunchSettings settings, const LaunchOverrides& overrides) {
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const auto found = overrides.find(setting.name);
    if (found != overrides.end()) settings.*setting.member = found->second;
  }
  return settings;
}

}  // namespace tiletrace
