#include "host/device/tuning_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/device/versions.h"
#include "host/support/error.h"
#include "host/support/files.h"
#include "host/support/json.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;
constexpr LaunchSettings kBuiltIn;

// The XDG specification requires ignoring a relative path.
fs::path get_absolute_path_variable(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr && text[0] == '/' ? text : "";
}

// Empty if there is no state directory.
fs::path get_tuning_path(const DeviceInfo& device) {
  const fs::path directory = get_state_directory("tuning");
  if (directory.empty()) return {};
  std::string name = device.name;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return directory / name / (get_kernel_version(device) + ".json");
}

bool is_tuning_enabled() {
  const char* text = std::getenv(kTuningVariable);
  if (text == nullptr || equals_ignoring_case(trim_whitespace(text), "on")) return true;
  if (equals_ignoring_case(trim_whitespace(text), "off")) return false;
  throw UsageError(
      fmt::format("{}: expected on or off, not {}", kTuningVariable, quote_excerpt(text)));
}

LaunchSettings read_tuning(const fs::path& path) {
  const MappedFile file(path);
  const Json json = Json::parse(file.get_text(), nullptr, false);
  if (!json.contains("version") || !json.contains("settings") || !json["settings"].is_object()) {
    throw Error({path}, "the file is corrupt");
  }
  if (json["version"] != kFormatVersion) throw Error({path}, "unsupported version; expected 1");
  LaunchSettings settings;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const auto value = json["settings"].find(setting.name);
    if (value == json["settings"].end()) continue;
    settings.*setting.member =
        setting.parse(value->is_number() ? value->dump() : value->type_name(),
                      format_location({path}, std::string(setting.name)));
  }
  return settings;
}

// Throws Error if the entry is stale or corrupt.
LaunchSettings find_tuning(const DeviceInfo& device) {
  const fs::path path = get_tuning_path(device);
  std::error_code ignored;
  if (fs::exists(path, ignored)) return read_tuning(path);
  const auto is_entry = [](const fs::path& other) { return other.extension() == ".json"; };
  if (std::none_of(fs::directory_iterator(path.parent_path(), ignored), {}, is_entry))
    return kBuiltIn;
  throw Error({path.parent_path()}, "the entry is stale: the kernel version has changed");
}

bool try_configure(Device& device, const LaunchSettings& settings) {
  try {
    device.configure(settings);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

ResolvedLaunchSettings resolve_launch_settings(Device& device, const LaunchOverrides& flags) {
  const LaunchOverrides overrides = add_environment_overrides(flags);
  const LaunchSettings untuned = apply_overrides(kBuiltIn, overrides);
  if (!is_tuning_enabled()) return {untuned};
  LaunchSettings saved;
  try {
    saved = find_tuning(device.get_info());
  } catch (const std::runtime_error& error) {
    const std::string reason = error.what();
    return {untuned, {"ignoring the saved tuning: " + reason + "; run `tiletrace tune` again"}};
  }
  if (!try_configure(device, apply_overrides(saved, overrides))) {
    saved.max_registers = kBuiltIn.max_registers;
    saved.block_size = kBuiltIn.block_size;
  }
  // The user's tiles_per_launch assumes the built-in tile size; larger tiles could exceed memory.
  if (untuned.tiles_per_launch != 0) saved.tile_size = kBuiltIn.tile_size;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    if (overrides.contains(setting.name)) saved.*setting.member = kBuiltIn.*setting.member;
  }
  if (saved == kBuiltIn) return {untuned};
  return {apply_overrides(saved, overrides), {"using the saved tuning: " + format_settings(saved)}};
}

uint32_t get_max_stream_count(const LaunchOverrides& flags) {
  const LaunchOverrides overrides = add_environment_overrides(flags);
  uint32_t max_stream_count = apply_overrides(kBuiltIn, overrides).stream_count;
  if (overrides.contains("streams") || !is_tuning_enabled()) return max_stream_count;
  std::error_code ignored;
  for (const fs::path& device : fs::directory_iterator(get_state_directory("tuning"), ignored)) {
    for (const fs::path& file : fs::directory_iterator(device, ignored)) {
      try {
        max_stream_count = std::max(max_stream_count, read_tuning(file).stream_count);
      } catch (const std::runtime_error&) {
        continue;  // resolve_launch_settings reports the error for the selected device
      }
    }
  }
  return max_stream_count;
}

fs::path get_state_directory(const fs::path& name) {
  const fs::path state_home = get_absolute_path_variable("XDG_STATE_HOME");
  if (!state_home.empty()) return state_home / "tiletrace" / name;
  const fs::path home = get_absolute_path_variable("HOME");
  return home.empty() ? home : home / ".local/state/tiletrace" / name;
}

fs::path prepare_tuning_file(const DeviceInfo& device) {
  fs::path path = get_tuning_path(device);
  if (path.empty()) throw Error("cannot save the tuning: set XDG_STATE_HOME or HOME");
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw Error({path.parent_path()}, "cannot create the directory: " + error.message());
  check_writable(path);
  return path;
}

void save_tuning(const fs::path& file, const LaunchSettings& settings) {
  Json changed = Json::object();
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const uint32_t value = settings.*setting.member;
    if (value != kBuiltIn.*setting.member) changed[std::string(setting.name)] = value;
  }
  write_file(file, format_json({{"version", kFormatVersion}, {"settings", changed}}));
}

std::string format_settings(const LaunchSettings& settings) {
  std::string flags;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const uint32_t value = settings.*setting.member;
    if (value != kBuiltIn.*setting.member) flags += fmt::format(" --{} {}", setting.name, value);
  }
  return flags.empty() ? "the built-in settings" : flags.substr(1);
}

}  // namespace tiletrace
