#include "host/import/mitsuba/plugins.h"

namespace tiletrace::mitsuba {
namespace {

void read_bitmap(const Element& plugin, Texture& texture) {
  texture.srgb = !plugin.get_boolean("raw", false);
  // Mitsuba 0.6's mipmap filters converge to bilinear at high sample counts.
  texture.nearest =
      plugin.get_choice("filter_type", {"bilinear", "nearest", "trilinear", "ewa"}) == 1;
  texture.wrap_u = texture.wrap_v =
      Wrap(plugin.get_choice("wrap_mode", {"repeat", "clamp", "mirror"}));
  plugin.ignore_parameters({"accel", "format", "max_anisotropy"});
}

void read_checkerboard(const Element& plugin, Texture& texture, Context& context) {
  const auto read_cell_color = [&](std::string_view key, Vec3 fallback) {
    const Element* value = plugin.find_parameter(key);
    if (value == nullptr) return fallback;
    if (value->tag != "texture") return read_color(*value, SpectrumKind::Reflectance, context);
    context.add_warning(*value, "a checkerboard cannot contain textures; using gray");
    value->ignore_all();
    return fallback;
  };
  texture.even_color = read_cell_color("color0", texture.even_color);
  texture.odd_color = read_cell_color("color1", texture.odd_color);
}

// Before version 2, the scale and offset were separate parameters. Mitsuba 3 applies the offset
// first, and the result replaces to_uv.
Transform read_to_uv(const Element& plugin) {
  const Transform legacy_transform =
      make_scaling({plugin.get_number("uscale", 1), plugin.get_number("vscale", 1), 1}) *
      make_translation({plugin.get_number("uoffset", 0), plugin.get_number("voffset", 0), 0});
  return legacy_transform == Transform{} ? plugin.get_transform("to_uv") : legacy_transform;
}

void read_uv_transform(const Element& plugin, Texture& texture) {
  const Transform to_uv = read_to_uv(plugin);
  texture.u_axis = {to_uv.x.x, to_uv.x.y};
  texture.v_axis = {to_uv.y.x, to_uv.y.y};
  texture.offset = {to_uv.origin.x, to_uv.origin.y};
}

}  // namespace

uint32_t read_texture(const Element& plugin, Context& context) {
  Texture texture;
  if (plugin.get_type() == "bitmap") {
    texture.image = context.add_image(plugin);
    read_bitmap(plugin, texture);
  } else if (plugin.get_type() == "checkerboard") {
    read_checkerboard(plugin, texture, context);
  } else {
    context.warn_unsupported(plugin, "using the parameter's default");
    return kInvalidIndex;
  }
  read_uv_transform(plugin, texture);
  if (plugin.get_type() == "bitmap" && texture.image == kInvalidIndex) return kInvalidIndex;
  context.scene.textures.push_back(texture);
  return uint32_t(context.scene.textures.size() - 1);
}

ColorInput read_color_input(const Element& plugin, std::string_view key, Vec3 fallback,
                            Context& context, SpectrumKind kind) {
  const Element* value = plugin.find_parameter(key);
  if (value == nullptr) return {fallback};
  if (value->tag != "texture") return {read_color(*value, kind, context)};
  const uint32_t texture = read_texture(*value, context);
  return {texture == kInvalidIndex ? fallback : splat(1), texture};
}

ScalarInput read_scalar_input(const Element* value, float fallback, Context& context) {
  if (value == nullptr) return {fallback};
  if (value->tag != "texture")
    return {average(read_color(*value, SpectrumKind::Reflectance, context))};
  const uint32_t index = read_texture(*value, context);
  if (index == kInvalidIndex) return {fallback};
  // As a scalar, Mitsuba's checkerboard swaps its cells, and averages each one's channels.
  Texture& texture = context.scene.textures[index];
  if (texture.image == kInvalidIndex) {
    const Vec3 even = splat(average(texture.odd_color));
    texture.odd_color = splat(average(texture.even_color));
    texture.even_color = even;
  }
  return {1, index};
}

}  // namespace tiletrace::mitsuba
