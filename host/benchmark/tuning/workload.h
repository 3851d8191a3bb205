// The scenes that `bench`, `sweep` and `tune` time, and their message and progress callbacks.
#pragma once

#include <functional>

#include "host/engine/render_config.h"

namespace tiletrace::tuning {

struct NamedScene {
  std::string name;
  std::filesystem::path input;  // a scene or config file
  RenderConfig config;
};

struct Workload {
  std::vector<NamedScene> scenes;
  std::vector<OptionArgument> options;  // already applied to each scene's config

  const DeviceChoice& get_device() const { return scenes.front().config.options.device; }
};

// Reads config files, but loads no scene. Without inputs, it selects the bundled scenes.
Workload make_workload(const std::vector<std::string>& inputs, std::vector<OptionArgument> options);

struct Listener {
  std::function<void(std::string_view kind, std::string_view text)> log_message;
  std::function<void(double fraction, std::string_view activity)> report_progress;
};

}  // namespace tiletrace::tuning
