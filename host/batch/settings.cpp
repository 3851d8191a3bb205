#include "host/batch/settings.h"

#include <algorithm>

#include "host/support/hash.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

std::string hash_values(const OptionValues& values) {
  std::string text;
  for (const auto& [name, value] : values) text.append(name).append(1, '\0').append(value) += '\0';
  return hash_to_hex(text);
}

OptionValues format_all_options(const BatchOptions& batch, const RenderOptions& options) {
  OptionValues values = format_options(get_render_option_rows(), options);
  // Both tables have --elevation. With a layout, the value is the batch's.
  if (batch.views.count > 0) {
    const auto [low, high] = batch.views.get_elevation(options);
    values["elevation"] = low == -90 && high == 90 ? "" : format_value(std::array{low, high});
  }
  values.merge(format_options(get_batch_option_rows(), batch));
  return values;
}

// Omitting defaults keeps stored records valid when an option is added.
OptionValues get_non_default_values(const BatchOptions& batch, const RenderOptions& options) {
  OptionValues values = format_all_options(batch, options);
  OptionValues defaults = format_all_options({}, {});
  std::erase_if(values, [&](const auto& entry) { return entry.second == defaults[entry.first]; });
  for (const auto& [name, hash] : batch.file_hashes) values[name] = "file " + hash;
  return values;
}

// Version 1 records hash the options' spellings, except that numbers are normalized.
std::string hash_version_1_settings(const BatchOptions& options,
                                    std::span<const OptionArgument> batch_arguments) {
  const OptionValues all_values = format_all_options(options, options.render_options);
  OptionValues values;
  for (const auto& arguments : {batch_arguments, std::span(options.render_arguments)}) {
    for (const auto& [name, value, directory] : arguments) {
      if (!all_values.contains(name)) continue;
      values[name == "define" ? "define " + value.substr(0, value.find('=')) : name] = value;
    }
  }
  for (const auto& [name, hash] : options.file_hashes) values[name] = hash;
  values["format"] = options.extension;
  for (auto& [name, value] : values) {
    if (const auto number = parse_double(trim_whitespace(value)))
      value = fmt::format("{}", *number);
  }
  return hash_values(values);
}

}  // namespace

void hash_settings(BatchOptions& options, std::span<const OptionArgument> batch_arguments) {
  for (const auto& [name, path] : {std::pair("env", options.render_options.environment_file),
                                   std::pair("glare-image", options.render_options.glare.image),
                                   std::pair("views", options.views.file)}) {
    if (!path.empty()) options.file_hashes[name] = hash_file(path);
  }
  OptionValues values = get_non_default_values(options, options.render_options);
  options.lock_key = hash_values(values);
  // An explicit default overrides a config file, so it is not the same command.
  const OptionValues all_values = format_options(get_render_option_rows(), options.render_options);
  for (const OptionArgument& argument : options.render_arguments) {
    if (const auto value = all_values.find(argument.name); value != all_values.end()) {
      values.insert(*value);
    }
  }
  options.settings_hash = hash_values(values);
  options.version_1_settings_hash = hash_version_1_settings(options, batch_arguments);
}

OptionValues get_applied_options(const BatchOptions& batch, RenderOptions options,
                                 std::span<const FrameSettings> frames) {
  const FrameSettings& first = frames.front();
  const auto has_first_size = [&first](const FrameSettings& frame) {
    return frame.width == first.width && frame.height == first.height;
  };
  options = resolve_options(std::move(options), first);
  if (options.crop == Region{0, 0, first.width, first.height}) options.crop.reset();
  if (!std::ranges::all_of(frames, has_first_size)) options.width.reset();
  // A config file's images are among the scene's sources, so their directory is irrelevant.
  options.environment_file = options.environment_file.filename();
  options.glare.image = options.glare.image.filename();
  return get_non_default_values(batch, options);
}

}  // namespace tiletrace
