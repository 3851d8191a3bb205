#include "host/engine/render_options.h"

#include <algorithm>

#include "host/engine/figure_options.h"
#include "host/engine/staging_options.h"
#include "host/engine/timeline.h"
#include "host/engine/vector_parser.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {

constexpr std::string_view kFilterNames[] = {"box", "tent", "gaussian"};  // by FilterKind

// The overloads of format_value must be in the namespace of their argument's type.
static std::string format_value(const Vec3& v) { return format_value(std::array{v.x, v.y, v.z}); }

static std::string format_value(const Region& r) {
  return format_value(std::array{r.x, r.y, r.width, r.height});
}

static std::string format_value(const Filter& filter) {
  return fmt::format("{} {}", kFilterNames[static_cast<size_t>(filter.kind)], filter.width);
}

static std::string format_value(const FrameRange& range) {
  return fmt::format("{}-{}", range.first, range.last);
}

static std::string format_value(Tonemap tonemap) { return std::string(get_tonemap_name(tonemap)); }
static std::string format_value(const std::vector<Pass>& passes) {
  return join_names(passes, &Pass::name);
}

namespace {

using Options = RenderOptions;

void set_size(Options& options, const OptionArgument& argument) {
  const auto parts = split_list(argument.value, "xX,");
  if (parts.size() != 2) throw_invalid_value("WIDTHxHEIGHT", argument.value);
  options.width = parse_count(parts[0], 1, limits::kMaxImageDimension);
  options.height = parse_count(parts[1], 1, limits::kMaxImageDimension);
}

Region parse_crop(std::string_view text) {
  const auto parts = split_list(text);
  if (parts.size() != 4) throw_invalid_value("X,Y,WIDTH,HEIGHT", text);
  const auto parse = [&](int i) {
    return parse_count(parts[i], i / 2, limits::kMaxImageDimension);
  };
  return {parse(0), parse(1), parse(2), parse(3)};
}

Filter parse_filter(std::string_view text) {
  const auto kind = static_cast<FilterKind>(parse_choice(text, kFilterNames));
  return {kind, kind == FilterKind::Tent ? 1 : 0.5F};
}

void set_environment(Options& options, const OptionArgument& argument) {
  options.environment_color.reset();
  options.environment_file.clear();
  options.uses_softbox_environment = equals_ignoring_case(argument.value, "softbox");
  if (options.uses_softbox_environment) return;
  if (argument.value.find_first_not_of("0123456789.,+-eE \t") != std::string::npos) {
    options.environment_file = argument.base_directory / argument.value;
    return;
  }
  const bool is_gray = split_list(argument.value).size() == 1;
  options.environment_color =
      is_gray ? splat(parse_number(argument.value, 0, 1e9F)) : parse_vector(argument.value);
  if (min_component(*options.environment_color) < 0)
    throw_invalid_value("a non-negative color", argument.value);
}

void set_passes(Options& options, const OptionArgument& argument) {
  options.passes = parse_passes(argument.value);
  options.uses_scene_passes = false;
}

void set_glare_strength(Options& options, const OptionArgument& argument) {
  options.glare.strength = parse_number(argument.value, 0, 1);
}

void set_glare_image(Options& options, const OptionArgument& argument) {
  if (trim_whitespace(argument.value).empty()) throw_invalid_value("an image file", argument.value);
  options.glare.image = argument.base_directory / argument.value;
}

void set_bvh_builder(Options& options, const OptionArgument& argument) {
  constexpr std::string_view kNames[] = {"auto", "sbvh", "ploc"};
  constexpr std::optional<BvhBuilder> kBuilders[] = {
      {}, BvhBuilder::SpatialSplits, BvhBuilder::Ploc};
  options.bvh_builder = kBuilders[parse_choice(argument.value, kNames)];
}

void set_device(Options& options, const OptionArgument& argument) {
  const std::string name = to_lowercase(trim_whitespace(argument.value));
  if (name == "auto" || name == "cpu") {
    options.device = {name == "cpu" ? DeviceChoice::Kind::Cpu : DeviceChoice::Kind::Auto};
    return;
  }
  if (name != "cuda" && !name.starts_with("cuda:"))
    throw_invalid_value("auto, cpu, cuda or cuda:N", argument.value);
  const uint32_t index = name == "cuda" ? 0 : parse_count(name.substr(5), 0, 1023);
  options.device = {DeviceChoice::Kind::Cuda, static_cast<int>(index)};
}

void add_define(Options& options, const OptionArgument& argument) {
  const size_t equals_offset = argument.value.find('=');
  if (equals_offset == 0 || equals_offset == std::string::npos)
    throw_invalid_value("NAME=VALUE", argument.value);
  options.import.defines[argument.value.substr(0, equals_offset)] =
      argument.value.substr(equals_offset + 1);
}

void add_allowed_directory(Options& options, const OptionArgument& argument) {
  const std::filesystem::path directory =
      get_canonical_path(argument.base_directory / argument.value);
  if (argument.value.empty() || !std::filesystem::is_directory(directory)) {
    throw_invalid_value("an existing directory", argument.value);
  }
  options.import.read_policy.allowed_paths.push_back(directory);
}

// In double precision, since the value is written out again.
double parse_depth_unit(std::string_view text) {
  const double unit = parse_double(trim_whitespace(text)).value_or(0);
  if (!std::isnormal(unit) || unit < 0) throw_invalid_value("a length above 0", text);
  return unit;
}

std::string parse_animation_name(std::string_view text) {
  if (text.empty()) throw_invalid_value("a name, an index or all", text);
  return escape_text(text);
}

std::string format_size(const Options& options) {
  return options.width ? fmt::format("{}x{}", *options.width, *options.height) : "";
}

std::string format_environment(const Options& options) {
  if (options.uses_softbox_environment) return "softbox";
  return format_value(options.environment_color) + options.environment_file.native();
}

std::string format_glare_strength(const Options& options) {
  if (!is_glare_enabled(options.glare)) return "";
  return format_value(options.glare.strength.value_or(kDefaultGlareStrength));
}

std::string format_defines(const Options& options) {
  std::string text;
  for (const auto& [name, value] : options.import.defines) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

using Binding = OptionBinding<Options>;
using enum OptionEffect;

// bind_member for an option that needs the scene's animations.
Binding bind_animation_member(auto... parameters) {
  const Binding inner = bind_member(parameters...);
  const auto parse = [inner](Options& options, const OptionArgument& argument) {
    inner.parse(options, argument);
    options.import.loads_animation = true;
  };
  return {parse, inner.format};
}

const OptionRow<Options> kOptions[] = {
    {"spp", "N", Output, "Samples per pixel (default: the scene's, or 128)",
     bind_member(&Options::sample_count, parse_count, 1, limits::kMaxSampleCount)},
    {"time-limit", "TIME", Output, "Adaptive sampling time: seconds, or such as 90s, 5m or 2h",
     bind_member(&Options::time_limit, parse_seconds)},
    {"noise-threshold", "X", Output,
     "Sample adaptively until the relative noise is X, such as 0.02",
     bind_member(&Options::noise_threshold, parse_number, 1e-6F, 1)},
    {"size", "WxH", Samples, "Image resolution (default: the scene's, or 1280x768)",
     Binding{set_size, format_size}},
    {"max-bounces", "N", Samples,
     "Bounce limit; 1 is direct lighting (default: the scene's, or 16)",
     bind_member(&Options::max_bounces, parse_count, 0, limits::kMaxBounceCount)},
    {"no-roulette", "", Samples, "Disable Russian roulette",
     Binding{
         [](auto& options, auto& argument) { options.roulette = !parse_switch(argument.value); },
         [](auto& options) { return format_value(!options.roulette); }}},
    {"seed", "N", Samples, "Random seed", bind_member(&Options::seed, parse_count, 0, UINT32_MAX)},
    {"crop", "X,Y,W,H", Samples, "Crop window, in pixels from the top left of the image",
     bind_member(&Options::crop, parse_crop)},
    {"filter", "NAME", Samples,
     "Pixel filter: box, tent or gaussian (default: the scene's, or box)",
     bind_member(&Options::filter, parse_filter)},
    {"clamp", "X", Samples, "Clamp each sample's radiance; removes fireflies, but adds bias",
     bind_member(&Options::clamp, parse_number, 0, 1e9F)},
    {"eye", "X,Y,Z", Camera, "Camera position", bind_member(&Options::eye, parse_point)},
    {"target", "X,Y,Z", Camera, "Camera look-at point", bind_member(&Options::target, parse_point)},
    {"up", "X,Y,Z", Camera, "Camera up vector", bind_member(&Options::up, parse_vector)},
    {"fov", "DEGREES", Camera, "Vertical field of view",
     bind_member(&Options::fov, parse_number, 0.001F, 179.9F)},
    {"ortho", "HEIGHT", Camera, "Orthographic projection with this height in scene units",
     bind_member(&Options::ortho_height, parse_number, 1 / kMaxLength, kMaxLength)},
    {"aperture", "RADIUS", Camera, "Lens radius, for depth of field",
     bind_member(&Options::aperture, parse_number, 0, kMaxLength)},
    {"focus", "DISTANCE", Camera, "Focus distance (default: the target's distance)",
     bind_member(&Options::focus, parse_number, 1 / kMaxLength, kMaxLength)},
    {"animation", "NAME|N", Samples, "The animation's name or index, or all (default: the first)",
     bind_animation_member(&Options::animation, parse_animation_name)},
    {"scene-time", "SECONDS", Samples, "Pose the scene at this time of its animation",
     bind_animation_member(&Options::scene_time, parse_fraction, -1e6, 1e6)},
    {"frames", "A-B", Samples, "Render these frames of the animation; frame 0 is at --scene-time",
     bind_animation_member(&Options::frames, parse_frame_range), OptionScope::Load},
    {"fps", "N", Output, "Frames per second, for --frames and optical flow (default: 24)",
     bind_member(&Options::frame_rate, parse_fraction, 1e-3, 1e6)},
    {"env", "FILE|R,G,B", Samples,
     "Environment map, color or softbox; replaces all default lighting",
     Binding{set_environment, format_environment}, OptionScope::Load},
    {"env-strength", "X", Samples, "Scale factor of the environment's radiance",
     bind_member(&Options::environment_strength, parse_number, 0, 1e9F), OptionScope::Load},
    {"env-rotation", "DEGREES", Samples, "Rotate the environment about the vertical axis",
     bind_member(&Options::environment_rotation, parse_number, -3600, 3600), OptionScope::Load},
    {"transparent", "", Samples, "Set the background's alpha to zero",
     bind_member(&Options::transparent, parse_switch)},
    {"background", "R,G,B", Output,
     "Linear color behind the subject, which the environment still lights",
     bind_member(&Options::background, parse_unit_color)},
    {"exposure", "STOPS", Output, "Exposure compensation",
     bind_member(&Options::exposure, parse_number, -64, 64)},
    {"tonemap", "NAME", Output, "For PNG and JPEG: none (default), neutral, aces, agx or filmic",
     bind_member(&Options::tonemap, parse_tonemap)},
    {"denoise", "", Output, "Denoise with Open Image Denoise",
     bind_member(&Options::denoise, parse_switch)},
    {"glare", "", Output, "Add lens glare (bloom) around highlights",
     Binding{[](auto& options, auto& argument) {
               options.glare.enabled = parse_switch(argument.value);
             },
             [](auto& options) { return format_value(is_glare_enabled(options.glare)); }}},
    {"glare-strength", "X", Output, "Fraction of the energy in the glare, 0 to 1 (default: 0.1)",
     Binding{set_glare_strength, format_glare_strength}},
    {"glare-image", "FILE", Output, "Add glare with this image as the point spread function",
     Binding{set_glare_image, [](auto& options) { return options.glare.image.string(); }},
     OptionScope::Load},
    {"passes", "LIST", Output,
     "Also write passes, such as depth, normal, albedo, object, material, position, uv or flow",
     Binding{set_passes, [](auto& options) { return format_value(options.passes); }}},
    {"depth-unit", "LENGTH", Output, "Depth PNG quantization step (default: 0.001)",
     bind_member(&Options::depth_unit, parse_depth_unit)},
    {"pass-alpha-threshold", "X", Output,
     "Minimum alpha of a translucent surface in the passes (default: 0.05)",
     bind_member(&Options::pass_alpha_threshold, parse_number, 0, 1)},
    {"no-backface-culling", "", Samples, "Show the back faces of single-sided glTF materials",
     Binding{[](auto& options, auto& argument) {
               options.import.backface_culling = !parse_switch(argument.value);
             },
             [](auto& options) { return format_value(!options.import.backface_culling); }},
     OptionScope::Load},
    {"material", "clay|R,G,B", Samples, "Replace every material with clay, or with clay of a color",
     bind_member(&Options::material_color, parse_material_color), OptionScope::Load},
    {"color-by", "ATTRIBUTE", Samples, "Color by x, y, z, or a vertex or face scalar of the file",
     bind_color_attribute(), OptionScope::Load},
    {"colormap", "NAME", Samples,
     "viridis (default), plasma, inferno, magma, cividis, turbo, coolwarm or gray", bind_colormap(),
     OptionScope::Load},
    {"color-range", "MIN,MAX", Samples,
     "Values at the color map's ends (default: the data's range)",
     bind_member(&Options::color_range, parse_color_range), OptionScope::Load},
    {"wireframe", "", Samples, "Draw the edges of the polygons",
     bind_member(&Options::wireframe, parse_switch), OptionScope::Load},
    {"wireframe-width", "PIXELS", Samples, "Width of the wireframe's lines (default: 1.25)",
     bind_member(&Options::wireframe_width, parse_number, 0.01F, 1000)},
    {"wireframe-color", "R,G,B", Samples, "Linear color of the wireframe's lines (default: 0.02)",
     bind_member(&Options::wireframe_color, parse_unit_color)},
    {"point-radius", "X", Samples, "Radius of points and lines (default: from their spacing)",
     bind_point_radius(), OptionScope::Load},
    {"define", "NAME=VALUE", Samples, "Set a parameter of a Mitsuba scene",
     Binding{add_define, format_defines}, OptionScope::Load},
    {"allow-read", "DIR", None, "Let scenes read files in this directory tree; may be repeated",
     Binding{add_allowed_directory}, OptionScope::Load},
    {"z-up", "", Samples, "The file's up axis is +z", bind_member(&Options::z_up, parse_switch),
     OptionScope::Load},
    {"strict", "", None, "Fail on any warning, such as a missing texture",
     bind_member(&Options::strict, parse_switch), OptionScope::Load},
    {"overwrite", "", None, "Replace results that have other settings or were edited",
     bind_member(&Options::overwrite, parse_switch), OptionScope::Load},
    {"threads", "N", None, "CPU threads (default: the available cores or the CPU quota)",
     bind_member(&Options::thread_count, parse_count, 1, 65536), OptionScope::Load},
    {"device", "NAME", None, "auto (default), cpu, cuda or cuda:N", Binding{set_device},
     OptionScope::Load},
    {"bvh-builder", "NAME", None,
     "auto (default), sbvh for faster rays, or ploc for a faster start", Binding{set_bvh_builder},
     OptionScope::Load},
};

}  // namespace

std::span<const OptionRow<RenderOptions>> get_render_option_rows() {
  static const auto rows = [] {
    std::vector<OptionRow<Options>> all(std::begin(kOptions), std::end(kOptions));
    std::ranges::copy(get_staging_option_rows(), std::back_inserter(all));
    return all;
  }();
  return rows;
}

std::vector<OptionSpec> get_render_option_specs() {
  std::vector<OptionSpec> specs = get_option_specs(get_render_option_rows());
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    specs.push_back({std::string(setting.name), "N", std::string(setting.help)});
  }
  return specs;
}

void set_option(RenderOptions& options, const OptionArgument& option) {
  const std::string flag = "--" + option.name;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    if (setting.name != option.name) continue;
    options.launch[option.name] = setting.parse(option.value, flag + " (" + setting.variable + ")");
    return;
  }
  if (parse_option(get_render_option_rows(), options, option) == nullptr) {
    throw UsageError(flag + ": unknown option");
  }
}

}  // namespace tiletrace
