#include "host/benchmark/tuning/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/support/text.h"
#include "host/support/value_parser.h"

namespace tiletrace::tuning {
namespace {

constexpr size_t kMaxCombinationCount = 100'000;

Axis parse_axis(const LaunchSetting& setting, std::string_view list) {
  Axis axis{setting.member};
  parse_with_name(fmt::format("--{}", setting.name), [&] {
    for (const std::string_view token : split_list(list)) {
      const uint32_t value = equals_ignoring_case(token, "default")
                                 ? kDefaultValue
                                 : parse_count(token, setting.min_value, setting.max_value);
      if (std::ranges::count(axis.values, value) == 0) axis.values.push_back(value);
    }
  });
  return axis;
}

}  // namespace

Grid extract_grid(std::vector<OptionArgument>& options) {
  Grid grid;
  size_t count = 1;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    std::optional<Axis> axis;
    std::erase_if(options, [&](const OptionArgument& option) {
      if (option.name == setting.name) axis = parse_axis(setting, option.value);
      return option.name == setting.name;
    });
    if (!axis) continue;
    count *= grid.emplace_back(*axis).values.size();
    if (count > kMaxCombinationCount) {
      throw UsageError(fmt::format("--{} makes {} combinations; the maximum is {}", setting.name,
                                   count, kMaxCombinationCount));
    }
  }
  return grid;
}

bool applies_to_cpu(uint32_t LaunchSettings::*member) {
  using S = LaunchSettings;
  return member != &S::max_registers && member != &S::block_size && member != &S::opt_level;
}

std::vector<LaunchSetting> list_applicable_settings(const DeviceInfo& device) {
  std::vector<LaunchSetting> settings;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    if (device.is_gpu || applies_to_cpu(setting.member)) settings.push_back(setting);
  }
  return settings;
}

void remove_gpu_axes(Grid& grid, const Listener& listener) {
  if (std::erase_if(grid, [](const Axis& axis) { return !applies_to_cpu(axis.member); }) > 0) {
    listener.log_message("note",
                         "ignoring --max-registers, --block-size and --opt-level on the CPU");
  }
}

LaunchSettings apply_axis_value(LaunchSettings settings, const Axis& axis, uint32_t value,
                                const LaunchSettings& defaults) {
  settings.*axis.member = value == kDefaultValue ? defaults.*axis.member : value;
  return settings;
}

std::vector<LaunchSettings> enumerate_combinations(const Grid& grid,
                                                   const LaunchSettings& defaults) {
  std::vector<LaunchSettings> combinations{defaults};
  for (const Axis& axis : grid) {
    std::set<LaunchSettings> unique;
    for (const LaunchSettings& partial : std::exchange(combinations, {})) {
      for (const uint32_t value : axis.values) {
        const LaunchSettings settings = apply_axis_value(partial, axis, value, defaults);
        if (unique.insert(settings).second) combinations.push_back(settings);
      }
    }
  }
  return combinations;
}

}  // namespace tiletrace::tuning
