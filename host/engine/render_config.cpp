#include "host/engine/render_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "host/engine/config_tables.h"
#include "host/engine/preset.h"
#include "host/engine/toml_file.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// The values of "scene", "env" and "glare-image", by key.
using FileReferences = std::map<std::string, FileReference>;

void read_entry(RenderConfig& config, const std::string& name, const toml::node& node,
                FileReferences& references) {
  const fs::path base_directory = config.file.parent_path();
  if (name == "define") return add_toml_defines(config.options, node);
  if (node.is_table()) throw UsageError(name + ": options must be top-level keys, not in a table");
  if (name == "output" || name == "overwrite") {
    throw UsageError(fmt::format("{0}: allowed only on the command line, as --{0}", name));
  }
  if (name == "allow-read" && node.is_array()) {
    for (const toml::node& item : *node.as_array()) read_entry(config, name, item, references);
    return;
  }
  const std::string value = format_toml_value(node);
  if (name != "scene") set_option(config.options, {name, value, base_directory});
  references.erase(name);
  if (name == "scene" || name == "glare-image" ||
      (name == "env" && !config.options.environment_file.empty())) {
    using Kind = FileReference::Kind;
    references[name] = {value,
                        {config.file, node.source().begin.line},
                        name == "scene" ? Kind::Scene : Kind::Exact};
  }
}

ConfigTable convert_table(const std::string& name, const toml::table& table, const fs::path& path) {
  ConfigTable result{name, {path, table.source().begin.line}};
  for (const auto& [key, node] : table) {
    ConfigEntry entry{to_lowercase(key.str()), "", {path, node.source().begin.line}};
    std::ranges::replace(entry.key, '-', '_');
    try {
      entry.value = format_toml_value(node);
    } catch (const UsageError& error) {
      throw Error(entry.location, entry.key + ": " + error.what());
    }
    result.entries.push_back(std::move(entry));
  }
  return result;
}

// Returns false unless `node` is an [[object]], [[light]] or [[camera]] entry.
bool append_tables(std::vector<ConfigTable>& tables, const std::string& name,
                   const toml::node& node, const fs::path& path) {
  if (!node.is_table() && !node.is_array_of_tables()) return false;
  if (!is_table_name(name)) {
    if (node.is_table()) return false;
    throw UsageError(name + ": unknown table; expected [[object]], [[light]] or [[camera]]");
  }
  if (node.is_table()) {
    tables.push_back(convert_table(name, *node.as_table(), path));
    return true;
  }
  for (const toml::node& item : *node.as_array())
    tables.push_back(convert_table(name, *item.as_table(), path));
  return true;
}

// The files that a preset names are not subject to the read policy, so a discovered config file
// may name only a built-in one.
void read_preset_entry(RenderConfig& config, const toml::node& node, const InputOrigin& origin) {
  const OptionArgument preset{"preset", format_toml_value(node), config.file.parent_path()};
  if (origin.is_discovered && is_preset_file(preset)) {
    throw UsageError(
        "preset: a config file that is found in a directory may name only a built-in "
        "preset; pass the preset file as --preset");
  }
  set_option(config.options, preset);
}

void resolve_references(RenderConfig& config, const FileReferences& references,
                        std::span<const OptionArgument> arguments, FileResolver& resolver) {
  for (const auto& [key, reference] : references) {
    const FileMatch match = resolver.find_file(reference);
    if (std::ranges::count(arguments, key, &OptionArgument::name) > 0) continue;
    if (match.path.empty()) {
      throw_if_denied(reference, match);
      throw Error(reference.location,
                  fmt::format("cannot find the {} {}", key,
                              (config.file.parent_path() / reference.name).string()));
    }
    if (!match.warning.empty()) config.warnings.emplace_back(reference.location, match.warning);
    if (key == "scene") config.scene = match.path;
    if (key == "env") config.options.environment_file = match.path;
    if (key == "glare-image") config.options.glare.image = match.path;
  }
  config.named_files.assign(resolver.get_named_files().begin(), resolver.get_named_files().end());
}

RenderConfig read_config_file(const fs::path& path, std::span<const OptionArgument> arguments,
                              const InputOrigin& origin) {
  RenderOptions user_options;
  for (const OptionArgument& option : arguments) set_option(user_options, option);
  user_options.import.read_policy.batch = origin.batch;
  FileResolver resolver(path, user_options.import.read_policy);
  if (!origin.is_discovered) resolver.trust_all_references();

  RenderConfig config{.scene = path, .file = path};
  FileReferences references;
  std::vector<ConfigTable> tables;
  const toml::table table = parse_toml(path);
  for_each_toml_entry(table, path, [&](const std::string& name, const toml::node& node) {
    if (name == "preset") read_preset_entry(config, node, origin);
  });
  set_presets(config.options, arguments);
  // [[camera]] tables override the preset's camera, as other keys override its options.
  if (table["camera"].is_table() || table["camera"].is_array_of_tables()) {
    config.options.camera_selection = CameraSelection::Single;
    config.options.fov.reset();
    config.options.zoom = 1;
  }
  for_each_toml_entry(table, path, [&](const std::string& name, const toml::node& node) {
    if (name == "preset" || (name == "allow-read" && origin.is_discovered)) return;
    if (!append_tables(tables, name, node, path)) read_entry(config, name, node, references);
  });
  if (!references.contains("scene") &&
      std::ranges::count(tables, "object", &ConfigTable::name) == 0) {
    throw Error({path},
                "a config file needs a line such as scene = \"model.obj\", or an [[object]] table");
  }
  if (!tables.empty()) {
    config.composition =
        std::make_shared<Composition>(parse_composition(tables, resolver, config.warnings));
  }
  resolve_references(config, references, arguments, resolver);
  return config;
}

// A -D value that is a path out of the scene's directory is a path in an option. The links of a
// relative path are not resolved, since they may be part of a download.
void allow_defined_path(RenderConfig& config, const fs::path& value) {
  if (value.is_relative() && !value.native().starts_with("../") && value != "..") return;
  const fs::path path = value.is_absolute()
                            ? get_canonical_path(value)
                            : (get_canonical_path(config.scene.parent_path()) / value / "")
                                  .lexically_normal()
                                  .parent_path();
  if (!path.empty()) config.options.import.read_policy.allowed_paths.push_back(path);
}

}  // namespace

RenderConfig make_timing_config(RenderConfig config) {
  config.options.time_limit = config.options.noise_threshold = std::nullopt;
  config.options.denoise = false;
  config.options.bvh_builder = config.options.bvh_builder.value_or(BvhBuilder::SpatialSplits);
  return config;
}

bool is_config_file(const fs::path& path) { return get_lowercase_extension(path) == ".toml"; }

bool has_scene_or_objects(const fs::path& path) {
  const toml::table table = parse_toml(path);
  return std::any_of(table.begin(), table.end(), [](const auto& entry) {
    const std::string name = normalize_option_name(entry.first);
    return name == "scene" || name == "object";
  });
}

RenderConfig make_render_config(const fs::path& input, std::span<const OptionArgument> arguments,
                                const InputOrigin& origin) {
  RenderConfig config =
      is_config_file(input) ? read_config_file(input, arguments, origin) : RenderConfig{input};
  if (config.file.empty()) set_presets(config.options, arguments);
  ImportOptions& import = config.options.import;
  import.read_policy.batch = origin.batch;
  // A discovered file's defines are set aside while the trusted ones are examined.
  std::map<std::string, std::string> untrusted_defines;
  if (origin.is_discovered) untrusted_defines.swap(import.defines);
  // The file's sample count does not limit adaptive sampling that the command line requests.
  for (const OptionArgument& option : arguments) {
    if (option.name == "time-limit" || option.name == "noise-threshold")
      config.options.sample_count.reset();
  }
  set_non_presets(config.options, arguments);
  for (const auto& [name, value] : import.defines) allow_defined_path(config, value);
  import.defines.merge(untrusted_defines);
  return config;
}

}  // namespace tiletrace
