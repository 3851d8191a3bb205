#include "host/engine/staging_options.h"

#include "host/engine/figure_options.h"
#include "host/engine/floor_options.h"
#include "host/engine/preset.h"
#include "host/support/text.h"

namespace tiletrace {

constexpr std::string_view kFramingNames[] = {"silhouette", "box"};  // by Framing

static std::string format_value(Framing framing) {
  return std::string(kFramingNames[static_cast<size_t>(framing)]);
}

namespace {

using Options = RenderOptions;

void set_camera(Options& options, const OptionArgument& argument) {
  const std::string_view value = trim_whitespace(argument.value);
  options.camera.reset();
  options.camera_name.clear();
  options.camera_selection = CameraSelection::Single;
  if (equals_ignoring_case(value, "auto")) {
    options.camera_selection = CameraSelection::Automatic;
  } else if (equals_ignoring_case(value, "all")) {
    options.camera_selection = CameraSelection::All;
  } else if (value.empty() || parse_double(value)) {
    options.camera = parse_count(value, 0, UINT32_MAX);
  } else {
    options.camera_name = value;
  }
}

std::string format_camera(const Options& options) {
  if (options.camera_selection == CameraSelection::Single)
    return format_value(options.camera) + options.camera_name;
  return options.camera_selection == CameraSelection::All ? "all" : "auto";
}

Framing parse_framing(std::string_view text) {
  return static_cast<Framing>(parse_choice(text, kFramingNames));
}

void set_floor(Options& options, const OptionArgument& argument) {
  const std::string value = to_lowercase(trim_whitespace(argument.value));
  if (value == "shadow" || value == "none") {
    options.floor = value == "shadow" ? FloorKind::ShadowCatcher : FloorKind::None;
    return;
  }
  if (value.find_first_of("0123456789") == std::string::npos)
    throw_invalid_value("shadow, none or R,G,B, each from 0 to 1", argument.value);
  options.floor_color = parse_unit_color(value);
  options.floor = FloorKind::Diffuse;
}

std::string format_color(Vec3 color) { return format_value(std::array{color.x, color.y, color.z}); }

// --background affects the samples of a shadow catcher and of transparent glass.
std::string format_floor(const Options& options) {
  if (options.floor == FloorKind::ShadowCatcher)
    return "shadow over " + format_color(get_background_color(options));
  return options.floor == FloorKind::Diffuse ? format_color(options.floor_color) : "";
}

std::string format_transparent_glass(const Options& options) {
  return options.transparent_glass ? "over " + format_color(get_background_color(options)) : "";
}

// In double precision, like the file's coordinates.
double parse_height(std::string_view text) {
  const float rounded = parse_number(text, -1e14F, 1e14F);
  return parse_double(trim_whitespace(text)).value_or(rounded);
}

using Binding = OptionBinding<Options>;
using enum OptionEffect;

const OptionRow<Options> kOptions[] = {
    {"preset", "NAME|FILE", Output, "Default options: a name such as product, or a .toml file",
     Binding{apply_preset, [](auto& options) { return options.preset; }}, OptionScope::Load},
    {"camera", "N|NAME|auto|all", Camera,
     "Scene camera, from 0; auto frames the model, and all renders each",
     Binding{set_camera, format_camera}},
    {"azimuth", "DEGREES", Camera, "Camera angle about the up axis; 0 is the front, and 90 is +x",
     bind_member(&Options::azimuth, parse_number, -3600, 3600)},
    {"elevation", "DEGREES", Camera, "Camera angle above the horizon",
     bind_member(&Options::elevation, parse_number, -90, 90)},
    {"zoom", "X", Camera, "Magnification of the view",
     bind_member(&Options::zoom, parse_number, 0.01F, 1e4F)},
    {"framing", "NAME", Camera, "What the automatic camera fits: silhouette (default) or box",
     bind_member(&Options::framing, parse_framing)},
    {"floor", "shadow|R,G,B", Samples,
     "An infinite floor: a shadow catcher, a linear color or none",
     Binding{set_floor, format_floor}},
    {"floor-height", "X", Samples,
     "Floor's coordinate on the up axis (default: the model's lowest)",
     bind_member(&Options::floor_height, parse_height)},
    {"floor-bounce", "X", Samples, "Scale the light that a shadow catcher reflects onto the model",
     bind_member(&Options::floor_bounce, parse_number, 0, 1)},
    {"shadow-fade", "X", Samples, "Fade a shadow catcher out within this fraction of the border",
     bind_member(&Options::shadow_fade, parse_number, 0, 0.5F)},
    {"transparent-glass", "", Samples, "Show the transparent or --background color through glass",
     Binding{[](auto& options, auto& argument) {
               options.transparent_glass = parse_switch(argument.value);
             },
             format_transparent_glass}},
    {"variant", "NAME", Samples, "Material variant of a glTF file",
     Binding{[](auto& options, auto& argument) { options.import.variant = argument.value; },
             [](auto& options) { return options.import.variant; }},
     OptionScope::Load},
};

}  // namespace

std::span<const OptionRow<RenderOptions>> get_staging_option_rows() { return kOptions; }

}  // namespace tiletrace
