#include "host/benchmark/tuning/workload.h"

#include <algorithm>

namespace tiletrace::tuning {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_bundled_scenes() {
  const fs::path executable_directory = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path installed = executable_directory.parent_path() / "share/tiletrace/scenes";
  const fs::path build_tree_link = executable_directory / "tiletrace-scenes";
  const fs::path directory =
      fs::exists(build_tree_link) ? fs::canonical(build_tree_link) : installed;
  std::vector<fs::path> scenes;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    const fs::path& path = entry.path();
    if (is_config_file(path) || is_scene_file(path)) scenes.push_back(path);
  }
  if (scenes.empty()) {
    throw Error({directory}, "the bundled scenes are missing; pass a SCENE argument");
  }
  std::ranges::sort(scenes);
  return scenes;
}

}  // namespace

Workload make_workload(const std::vector<std::string>& inputs,
                       std::vector<OptionArgument> options) {
  Workload workload{{}, std::move(options)};
  const auto add_scene = [&workload](const std::string& name, const fs::path& input) {
    if (std::ranges::count(workload.scenes, name, &NamedScene::name) != 0) return;
    workload.scenes.push_back({name, input, make_render_config(input, workload.options)});
    const RenderOptions& scene_options = workload.scenes.back().config.options;
    add_environment_overrides(scene_options.launch);  // throws early for a malformed variable
    if (scene_options.device.kind != workload.get_device().kind ||
        scene_options.device.index != workload.get_device().index) {
      throw UsageError(name + ": the config files select different devices; pass --device");
    }
  };
  for (const std::string& input : inputs) add_scene(input, input);
  if (inputs.empty()) {
    for (const fs::path& path : list_bundled_scenes()) add_scene(path.filename(), path);
  }
  return workload;
}

}  // namespace tiletrace::tuning
