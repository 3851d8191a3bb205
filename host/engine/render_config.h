// A scene with its render options, as a config file (.toml) stores them.
#pragma once

#include <memory>
#include <span>

#include "host/engine/render_options.h"

namespace tiletrace {

struct Composition;

struct RenderConfig {
  std::filesystem::path scene;  // equals `file` if the config file has objects and no scene
  RenderOptions options;
  std::filesystem::path file;  // the config file, if there is one
  // A scene made in memory. With one, `scene` is only its name in messages.
  std::shared_ptr<const Scene> memory_scene;
  std::vector<std::filesystem::path> named_files;          // by the config file, even if overridden
  std::vector<std::pair<Location, std::string>> warnings;  // of the config file's references
  std::shared_ptr<const Composition> composition;          // the config file's tables, or null
};

// Removes adaptive sampling, denoising and the automatic choice of the BVH builder, so that a
// benchmark times a fixed amount of work.
RenderConfig make_timing_config(RenderConfig config);

bool is_config_file(const std::filesystem::path& path);

// False for a TOML file that is not a config file. The caller has checked the read policy.
bool has_scene_or_objects(const std::filesystem::path& path);

// How a batch obtained an input.
struct InputOrigin {
  bool is_discovered = false;  // found by searching a directory, so its paths are not trusted
  std::shared_ptr<BatchReadState> batch;
};

// `input` is a scene or a config file. `arguments` override the file's options, which override
// those of presets.
RenderConfig make_render_config(const std::filesystem::path& input,
                                std::span<const OptionArgument> arguments,
                                const InputOrigin& origin = {});

}  // namespace tiletrace
