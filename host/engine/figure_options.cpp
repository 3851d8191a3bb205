#include "host/engine/figure_options.h"

#include "host/image/colormap.h"
#include "host/scene/figure_materials.h"
#include "host/scene/transform_scene.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr Vec3 kClayColor{0.62F, 0.57F, 0.52F};
constexpr float kDefaultWireframeWidth = 1.25F;

// The direction of the file's x, y or z axis in the scene.
std::optional<Vec3> find_coordinate_axis(const RenderOptions& options) {
  const Transform axes = options.z_up ? kZUpToYUp : Transform{};
  const std::string name = to_lowercase(options.import.color_attribute);
  if (name == "x") return axes.x;
  if (name == "y") return axes.y;
  return name == "z" ? std::optional(axes.z) : std::nullopt;
}

void apply_color_attribute(Scene& scene, const RenderOptions& options, const Location& location) {
  std::optional<std::array<float, 2>> range = options.color_range;
  if (const std::optional<Vec3> axis = find_coordinate_axis(options)) {
    store_coordinate_scalars(scene, *axis);
    const float offset = dot(scene.origin, *axis);
    if (range) range = {(*range)[0] - offset, (*range)[1] - offset};
  }
  if (apply_colormap(scene, options.colormap.value_or(0), range)) return;
  throw Error(location, fmt::format("--color-by: no mesh has the attribute {}; every mesh has x, y "
                                    "and z, and PLY and glTF files may have others",
                                    quote_excerpt(options.import.color_attribute)));
}

void check_figure_options(const RenderOptions& options) {
  if ((options.colormap || options.color_range) && options.import.color_attribute.empty())
    throw UsageError("--colormap and --color-range need --color-by");
}

}  // namespace

Vec3 parse_unit_color(std::string_view text) {
  const std::vector<std::string_view> parts = split_list(text);
  if (parts.size() != 1 && parts.size() != 3) throw_invalid_value("R,G,B, each from 0 to 1", text);
  const auto parse_channel = [&](size_t i) { return parse_number(parts[i % parts.size()], 0, 1); };
  return {parse_channel(0), parse_channel(1), parse_channel(2)};
}

Vec3 parse_material_color(std::string_view text) {
  if (equals_ignoring_case(trim_whitespace(text), "clay")) return kClayColor;
  try {
    return parse_unit_color(text);
  } catch (const UsageError&) {
    throw_invalid_value("clay or R,G,B, each from 0 to 1", text);
  }
}

std::array<float, 2> parse_color_range(std::string_view text) {
  const std::vector<std::string_view> parts = split_list(text);
  if (parts.size() != 2) throw_invalid_value("MIN,MAX", text);
  const std::array range{parse_number(parts[0], -kLargeFloat, kLargeFloat),
                         parse_number(parts[1], -kLargeFloat, kLargeFloat)};
  if (range[0] == range[1]) throw_invalid_value("two different numbers", text);
  return range;
}

OptionBinding<RenderOptions> bind_color_attribute() {
  const auto parse = [](RenderOptions& options, const OptionArgument& argument) {
    options.import.color_attribute = trim_whitespace(argument.value);
    if (options.import.color_attribute.empty())
      throw_invalid_value("x, y, z or the name of an attribute", argument.value);
  };
  return {parse, [](const RenderOptions& options) { return options.import.color_attribute; }};
}

OptionBinding<RenderOptions> bind_colormap() {
  const auto parse = [](RenderOptions& options, const OptionArgument& argument) {
    options.colormap = parse_choice(argument.value, get_colormap_names());
  };
  return {parse, [](const RenderOptions& options) {
            return std::string(options.colormap ? get_colormap_names()[*options.colormap] : "");
          }};
}

OptionBinding<RenderOptions> bind_point_radius() {
  const auto parse = [](RenderOptions& options, const OptionArgument& argument) {
    options.import.point_radius = parse_number(argument.value, 0, 1e14F);
  };
  return {parse,
          [](const RenderOptions& options) { return format_value(options.import.point_radius); }};
}

void apply_figure_options(Scene& scene, const RenderOptions& options, const Location& location) {
  check_figure_options(options);
  const bool has_color_attribute = !options.import.color_attribute.empty();
  // A highlight would distort the colors of a color map.
  if (options.material_color || has_color_attribute)
    convert_to_clay(scene, options.material_color.value_or(kClayColor),
                    options.material_color.has_value());
  if (has_color_attribute) apply_color_attribute(scene, options, location);
  if (options.wireframe) enable_wireframe(scene);
}

WireframeStyle get_wireframe_style(const RenderOptions& options) {
  if (options.wireframe) {
    return {options.wireframe_color.value_or(WireframeStyle{}.color),
            options.wireframe_width.value_or(kDefaultWireframeWidth)};
  }
  if (options.wireframe_color || options.wireframe_width)
    throw UsageError("--wireframe-color and --wireframe-width need --wireframe");
  return {};
}

}  // namespace tiletrace
