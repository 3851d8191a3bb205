// Checkpoints store the labels and the value formats in this file.
#include "host/engine/fingerprint.h"

#include <algorithm>

#include "host/engine/composition.h"
#include "host/engine/frame_options.h"
#include "host/support/hash.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

using Lines = std::vector<std::pair<std::string, std::string>>;

// A config file's bytes are not hashed, only its settings, so that its sample count may be raised.
std::string hash_scene_files(const RenderConfig& config, std::vector<std::filesystem::path> files) {
  for (const auto& excluded : {config.file, config.options.glare.image}) {
    const auto found = std::ranges::find(files, excluded);
    if (found != files.end()) files.erase(found);
  }
  std::vector<std::string> hashes(files.size());
  for_each_index(files.size(), 1, [&](size_t i) { hashes[i] = hash_file(files[i]); });
  return hash_to_hex(join_names(hashes, std::identity()));
}

// The variable `spp` is excluded, since Mitsuba scenes take their sample count from it.
std::string hash_defines(const ImportOptions& options) {
  std::string text;
  for (const auto& [name, value] : options.defines) {
    if (name != "spp") text.append(name).append("=").append(value).push_back('\0');
  }
  return hash_to_hex(text);
}

std::string format_vector(Vec3 v) { return fmt::format("{} {} {}", v.x + 0, v.y + 0, v.z + 0); }

std::string format_camera(const CameraView& view) {
  std::string text;
  const Transform& pose = view.to_world;
  for (const Vec3 column : {pose.x, pose.y, pose.z, pose.origin})
    text += format_vector(column) + " ";
  return text + fmt::format("{} {} {} {} {} {} {} {} {}", view.top_left.x, view.top_left.y,
                            view.pixel_size.x, view.pixel_size.y, view.aperture_radius,
                            view.focus_distance, view.near_clip, view.far_clip, view.orthographic);
}

// `stored_values` replaces the table's text for the options that it names.
void append_option_lines(Lines& lines, const RenderOptions& options,
                         const OptionValues& stored_values) {
  for (const auto& row : get_render_option_rows()) {
    if (row.effect != OptionEffect::Samples) continue;
    const auto stored = stored_values.find(row.name);
    const std::string value =
        stored != stored_values.end() ? stored->second : row.binding.format(options);
    lines.emplace_back(fmt::format("--{}", row.name), value);
  }
}

Lines parse_fingerprint(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const std::string_view line = consume_line(text);
    const size_t colon = std::min(line.find(':'), line.size());
    lines.emplace_back(line.substr(0, colon), line.substr(std::min(colon + 2, line.size())));
  }
  return lines;
}

}  // namespace

std::string make_fingerprint(const RenderConfig& config, std::vector<std::filesystem::path> sources,
                             const FrameSettings& frame) {
  const RenderOptions options = resolve_options(config.options, frame);
  const auto [x, y, width, height] = frame.region;
  const Filter& filter = frame.path_settings.filter;
  Lines lines{{kSourcesLabel, hash_scene_files(config, std::move(sources))}};
  append_option_lines(
      lines, options,
      {{"define", hash_defines(options.import)},
       {"transparent", format_value(frame.path_settings.transparent)},
       {"size", fmt::format("{} {}", frame.width, frame.height)},
       {"crop", fmt::format("{} {} {} {}", x, y, width, height)},
       {"filter", fmt::format("{} {}", static_cast<int>(filter.kind), filter.width)},
       {"env", options.environment_color ? format_vector(*options.environment_color)
                                         : (options.uses_softbox_environment ? "softbox" : "")}});
  if (config.composition && !config.composition->fingerprint.empty()) {
    lines.emplace_back("[[object]] or [[light]] table",
                       hash_to_hex(config.composition->fingerprint));
  }
  lines.emplace_back(kCameraLabel, format_camera(make_camera_view(frame)));
  std::string text;
  for (const auto& [label, value] : lines) text += fmt::format("{}: {}\n", label, value);
  return text;
}

bool has_camera(std::string_view fingerprint, const FrameSettings& frame) {
  const Lines::value_type line{kCameraLabel, format_camera(make_camera_view(frame))};
  return std::ranges::count(parse_fingerprint(fingerprint), line) > 0;
}

std::string find_fingerprint_difference(std::string_view fingerprint, std::string_view other) {
  Lines first = parse_fingerprint(fingerprint);
  Lines second = parse_fingerprint(other);
  // A lookup returns the first line with the label, so these apply only where it is missing.
  append_option_lines(first, {}, {});
  append_option_lines(second, {}, {});
  const auto find_value = [](const Lines& lines, const std::string& label) {
    const auto found = std::ranges::find(lines, label, &Lines::value_type::first);
    return found != lines.end() ? std::optional(found->second) : std::nullopt;
  };
  for (const Lines* lines : {&first, &second}) {
    for (const auto& [label, value] : *lines) {
      if (find_value(first, label) != find_value(second, label)) return label;
    }
  }
  return "";
}

}  // namespace tiletrace
