#include "host/batch/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/batch/settings.h"
#include "host/engine/preset.h"
#include "host/image/write.h"
#include "host/render/pass_files.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {

constexpr std::string_view kLayoutNames[] = {"sphere", "orbit"};  // by ViewOptions::Layout
constexpr std::string_view kUpAxisNames[] = {"y", "z"};           // by UpAxis

static std::string format_value(const Interval& interval) {
  return format_value(std::array{interval.low, interval.high});
}

static std::string format_value(ViewOptions::Layout layout) {
  return std::string(kLayoutNames[static_cast<size_t>(layout)]);
}

namespace {

using Options = BatchOptions;
using Binding = OptionBinding<Options>;

Interval parse_interval(std::string_view text, float min_value, float max_value) {
  const auto parts = split_list(text);
  if (parts.size() > 2) throw_invalid_value("a number, or two separated by a comma", text);
  const float first = parse_number(parts.front(), min_value, max_value);
  const float last = parse_number(parts.back(), min_value, max_value);
  return {min(first, last), max(first, last)};
}

ViewOptions::Layout parse_layout(std::string_view text) {
  return static_cast<ViewOptions::Layout>(parse_choice(text, kLayoutNames));
}

double parse_timeout(std::string_view text) {
  return parse_double(trim_whitespace(text)) == 0 ? INFINITY : parse_seconds(text);
}

void set_views(Options& options, const OptionArgument& argument) {
  const bool is_count =
      trim_whitespace(argument.value).empty() || parse_double(trim_whitespace(argument.value));
  options.views.count = is_count ? parse_count(argument.value, 1, limits::kMaxViewCount) : 0;
  options.views.file = is_count ? "" : argument.base_directory / argument.value;
}

void set_format(Options& options, const OptionArgument& argument) {
  const std::string name = to_lowercase(trim_whitespace(argument.value));
  options.extension = name.starts_with('.') ? name : "." + name;
  check_image_format("000" + options.extension);
  if (options.extension.find_first_of("./", 1) != std::string::npos) {
    throw_invalid_value("an image format name", argument.value);
  }
}

void set_elevation(Options& options, const OptionArgument& argument) {
  options.views.elevation = parse_interval(argument.value, -90, 90);
}

void set_world_up(Options& options, const OptionArgument& argument) {
  options.views.world_up = static_cast<UpAxis>(parse_choice(argument.value, kUpAxisNames));
}

std::string format_view_count(const Options& options) {
  return options.views.count > 0 ? format_value(options.views.count) : "";
}

std::string format_world_up(const Options& options) {
  const UpAxis model_up = options.render_options.z_up ? UpAxis::Z : UpAxis::Y;
  return options.views.world_up.value_or(model_up) == UpAxis::Z ? "z" : "y";
}

// bind_member for a member of BatchOptions::views.
Binding bind_view_member(auto... parameters) {
  const OptionBinding<ViewOptions> inner = bind_member(parameters...);
  return {[inner](Options& options, auto& argument) { inner.parse(options.views, argument); },
          [inner](const Options& options) { return inner.format(options.views); }};
}

Binding bind_export_list(std::vector<std::string> ExportOptions::*member, auto parse) {
  return {
      [=](Options& options, auto& argument) { options.exports.*member = parse(argument.value); },
      [=](const Options& options) { return join_names(options.exports.*member, std::identity()); }};
}

void warn_about_depth_unit(const Options& options, Warnings& warnings) {
  const RenderOptions& render = options.render_options;
  const double unit = render.depth_unit.value_or(kDefaultDepthUnit);
  const bool has_depth = std::ranges::count(render.passes, "depth", &Pass::name) > 0;
  if (unit == kDefaultDepthUnit || !has_depth || options.extension == ".exr") return;
  warnings.add({options.output},
               fmt::format("nerfstudio ignores the depth_unit in transforms.json; for --depth-unit "
                           "{0}, set its depth_unit_scale_factor to {0}",
                           unit));
}

using enum OptionEffect;

// The options with the effect Camera position the cameras of --views N.
const OptionRow<Options> kOptions[] = {
    {"output", "DIR", None, "Output directory, with a subdirectory for each scene (required)",
     Binding{[](auto& options, auto& argument) { options.output = argument.value; }}},
    {"format", "NAME", Output, "Image format: png (default), jpg, exr, hdr or pfm",
     Binding{set_format, [](auto& options) { return options.extension.substr(1); }}},
    {"views", "N|FILE", Output, "The number of cameras around the model, or a transforms.json",
     Binding{set_views, format_view_count}},
    {"layout", "NAME", Camera, "Camera positions: sphere (default) or orbit",
     bind_view_member(&ViewOptions::layout, parse_layout)},
    {"distance", "D[,D]", Camera, "Camera distance, or a range to sample (default: fit the model)",
     bind_view_member(&ViewOptions::distance, parse_interval, 1e-14F, 1e14F)},
    {"elevation", "DEG[,DEG]", Camera, "Camera elevation, or a range (default: -90,90; orbit: 20)",
     Binding{set_elevation,
             [](auto& options) {
               return format_value(options.views.get_elevation(options.render_options));
             }}},
    {"vary-cameras", "", Camera, "Jitter the cameras for each scene",
     bind_view_member(&ViewOptions::vary_cameras, parse_switch)},
    {"vary-env", "", Output, "Rotate the environment randomly for each scene",
     bind_view_member(&ViewOptions::vary_environment, parse_switch)},
    {"moving-camera", "", Output,
     "Render frame I of --frames from view I alone, not from all views",
     bind_view_member(&ViewOptions::moves_camera, parse_switch)},
    {"normalize", "", Output, "Fit each model into the unit cube around the origin",
     bind_view_member(&ViewOptions::normalize, parse_switch)},
    {"world-up", "y|z", Output,
     "The up axis of cameras and normals; z is Blender's (default: the model's)",
     Binding{set_world_up, format_world_up}},
    {"export", "LIST", Output, "Also write annotations (coco, bop) or geometry (mesh, points)",
     bind_export_list(&ExportOptions::formats, parse_export_formats)},
    {"categories", "LIST", Output, "The categories to export, which get ids from 1 (default: all)",
     bind_export_list(&ExportOptions::categories, parse_categories)},
    {"splits", "A,B,C", Output, "Write NeRF's train, val and test files, with views in this ratio",
     bind_member(&Options::split_weights, parse_split_weights)},
    {"shard", "I/N", None, "Render every Nth scene, from the Ith; I counts from 0",
     Binding{
         [](auto& options, auto& shard) { options.shard = parse_shard(shard.value, UINT32_MAX); }}},
    {"timeout", "TIME", None, "Abort a scene after this time; 0 for never (default: 1h)",
     bind_member(&Options::timeout_seconds, parse_timeout)},
};

void set_preset_option(Options& options, const OptionArgument& argument) {
  if (argument.name == "output" ||
      parse_option(get_batch_option_rows(), options, argument) == nullptr)
    throw UsageError(argument.name + ": not an option of the [batch] table");
}

// Without a layout, a single --elevation is the render option.
void set_batch_options(Options& options, std::span<const OptionArgument> arguments) {
  for (const OptionArgument& argument : options.render_arguments) {
    if (argument.name != "preset") continue;
    parse_with_name("--preset", [&] {
      apply_batch_table(argument, [&](const auto& entry) { set_preset_option(options, entry); });
    });
  }
  for (const OptionArgument& argument : arguments)
    parse_option(get_batch_option_rows(), options, argument);
  if (options.views.count > 0) return;
  const auto rows = get_batch_option_rows();
  for (const OptionArgument& argument : arguments) {
    const auto row = std::ranges::find(rows, argument.name, &OptionRow<Options>::name);
    if (row == rows.end() || row->effect != Camera) continue;
    if (argument.name != "elevation" || split_list(argument.value).size() > 1 ||
        options.views.is_multiview())
      throw UsageError(fmt::format("--{} needs --views with a number", argument.name));
    options.render_arguments.push_back(argument);
  }
}

// A preset's options are only defaults, so they conflict with nothing.
void check_camera_options(const Options& options) {
  RenderOptions render;
  set_non_presets(render, options.render_arguments);
  const ViewOptions& views = options.views;
  const bool is_orbit = views.count > 0 && views.layout == ViewOptions::Layout::Orbit;
  const bool selects_camera = render.camera || !render.camera_name.empty();
  if (views.is_multiview() && (render.eye || render.up || (selects_camera && !is_orbit) ||
                               render.camera_selection == CameraSelection::All)) {
    throw UsageError("--views cannot be combined with --eye, --up or --camera");
  }
  if (!views.file.empty() && (render.target || render.fov || render.ortho_height))
    throw UsageError("--views FILE cannot be combined with --target, --fov or --ortho");
  if (!views.file.empty() && (render.azimuth || render.zoom != 1))
    throw UsageError("--views FILE cannot be combined with --azimuth or --zoom");
}

}  // namespace

std::span<const OptionRow<BatchOptions>> get_batch_option_rows() { return kOptions; }

BatchOptions make_batch_options(std::span<const OptionArgument> batch_arguments,
                                std::span<const OptionArgument> render_arguments,
                                Warnings& warnings) {
  BatchOptions options{.render_arguments = {render_arguments.begin(), render_arguments.end()}};
  set_batch_options(options, batch_arguments);
  RenderOptions& render = options.render_options;
  set_presets(render, options.render_arguments);
  set_non_presets(render, options.render_arguments);

  ViewOptions& views = options.views;
  if (options.output.empty()) throw UsageError("--output is required");
  if (options.split_weights && options.extension != ".png") {
    throw UsageError("--splits needs --format png, which NeRF's loaders assume");
  }
  if (!options.exports.categories.empty() && options.exports.formats.empty()) {
    throw UsageError("--categories needs --export");
  }
  check_camera_options(options);
  if (!views.file.empty()) {
    views.file_cameras = read_cameras(views.file, warnings);
    views.normalize = views.normalize || views.file_cameras.normalized;
    if (!views.world_up) views.world_up = views.file_cameras.world_up;
    if (!views.world_up && !render.z_up && are_cameras_z_up(views.file_cameras)) {
      warnings.add(
          {views.file},
          "the cameras' up axis is +z; a model with +y up, as in glTF, needs --world-up z");
    }
  }
  warn_about_depth_unit(options, warnings);
  hash_settings(options, batch_arguments);
  return options;
}

}  // namespace tiletrace
