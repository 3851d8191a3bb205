#include "host/engine/preset.h"

#include <algorithm>

#include "host/engine/render_config.h"
#include "host/engine/toml_file.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

struct BuiltInPreset {
  std::string_view name;
  std::string_view text;
};

constexpr BuiltInPreset kPresets[] = {
#include "host/engine/built_in_presets.inc"
};

struct Preset {
  fs::path path;  // for a built-in one, only its name in messages
  toml::table table;
};

Preset read_preset(const OptionArgument& preset) {
  if (is_preset_file(preset)) {
    const fs::path path = preset.base_directory / preset.value;
    return {path, parse_toml(path)};
  }
  const std::string name = to_lowercase(trim_whitespace(preset.value));
  const auto* found = std::ranges::find(kPresets, name, &BuiltInPreset::name);
  if (found == std::end(kPresets))
    throw_invalid_value(join_names(kPresets, &BuiltInPreset::name) + " or a .toml file", name);
  return {name, toml::parse(found->text)};
}

// A preset may extend only a built-in one, so that no cycle of files is possible.
std::optional<OptionArgument> find_base_preset(const Preset& preset) {
  std::optional<OptionArgument> base;
  for_each_toml_entry(preset.table, preset.path, [&](const auto& name, const toml::node& node) {
    if (name != "preset") return;
    base = {name, format_toml_value(node)};
    if (is_preset_file(*base)) throw UsageError("preset: only a built-in preset can be extended");
    parse_with_name(name, [&] { read_preset(*base); });
  });
  return base;
}

void set_entry(RenderOptions& options, const std::string& name, const toml::node& node,
               const fs::path& base_directory) {
  if (name == "preset" || (name == "batch" && node.is_table())) return;
  if (name == "define") return add_toml_defines(options, node);
  if (name == "scene" || name == "output" || name == "overwrite" || name == "allow-read")
    throw UsageError(name + ": not allowed in a preset");
  if (node.is_table() || node.is_array_of_tables())
    throw UsageError(name + ": the only table that a preset may have is [batch]");
  set_option(options, {name, format_toml_value(node), base_directory});
}

}  // namespace

bool is_preset_file(const OptionArgument& preset) { return is_config_file(preset.value); }

void apply_preset(RenderOptions& options, const OptionArgument& preset) {
  const Preset source = read_preset(preset);
  if (const auto base = find_base_preset(source)) apply_preset(options, *base);
  for_each_toml_entry(source.table, source.path, [&](const auto& name, const toml::node& node) {
    set_entry(options, name, node, source.path.parent_path());
  });
  options.preset = source.path.filename();
  if (is_preset_file(preset)) options.preset_files.push_back(source.path);
}

void apply_batch_table(const OptionArgument& preset,
                       const std::function<void(const OptionArgument&)>& set_batch_option) {
  const Preset source = read_preset(preset);
  if (const auto base = find_base_preset(source)) apply_batch_table(*base, set_batch_option);
  const toml::table* table = source.table["batch"].as_table();
  if (table == nullptr) return;
  for_each_toml_entry(*table, source.path, [&](const auto& name, const toml::node& node) {
    set_batch_option({name, format_toml_value(node), source.path.parent_path()});
  });
}

void set_presets(RenderOptions& options, std::span<const OptionArgument> arguments) {
  for (const OptionArgument& argument : arguments) {
    if (argument.name == "preset") set_option(options, argument);
  }
}

void set_non_presets(RenderOptions& options, std::span<const OptionArgument> arguments) {
  for (const OptionArgument& argument : arguments) {
    if (argument.name != "preset") set_option(options, argument);
  }
}

}  // namespace tiletrace
