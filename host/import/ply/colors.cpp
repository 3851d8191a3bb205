#include "host/import/ply/colors.h"

namespace tiletrace::ply {

PropertyIndices find_vector_properties(const Element& element, Element::Names x_names,
                                       Element::Names y_names, Element::Names z_names) {
  const auto x = element.find_property(x_names), y = element.find_property(y_names),
             z = element.find_property(z_names);
  return x && y && z ? PropertyIndices({*x, *y, *z}) : std::nullopt;
}

ColorProperties::ColorProperties(const Element& element)
    : element_(element),
      color_(find_vector_properties(element, {"red", "r", "diffuse_red"},
                                    {"green", "g", "diffuse_green"},
                                    {"blue", "b", "diffuse_blue"})),
      alpha_(element.find_property({"alpha", "a", "diffuse_alpha"})) {
  if (color_) return;
  color_ = find_vector_properties(element, {"f_dc_0"}, {"f_dc_1"}, {"f_dc_2"});
  is_spherical_harmonic_ = color_.has_value();
}

Vec4 ColorProperties::get_color(std::span<const double> values) const {
  const auto get_value = [&values](size_t index) { return static_cast<float>(values[index]); };
  const auto [red, green, blue] = *color_;
  return {get_value(red), get_value(green), get_value(blue), alpha_ ? get_value(*alpha_) : 1};
}

// Integers are sRGB. Floats are linear, as in Mitsuba, unless their range is [0, 255].
void ColorProperties::linearize_colors(std::span<Vec4> colors) const {
  if (!color_) return;
  if (alpha_) normalize_alpha(colors);
  const Type type = element_.properties[(*color_)[0]].type;
  const auto transform_colors = [&colors](const auto& transform) {
    for_each_item(colors.size(),
                  [&](size_t i) { colors[i] = with_w(transform(xyz(colors[i])), colors[i].w); });
  };
  const auto exceeds_byte = [&colors](size_t i) { return max_component(xyz(colors[i])) > 255; };
  if (is_spherical_harmonic_) {
    constexpr float kConstantBasis = 0.28209479F;  // 1 / sqrt(4 pi)
    transform_colors([](Vec3 color) { return madd(color, kConstantBasis, splat(0.5F)); });
    decode_colors(colors, 1);
  } else if (type == Type::Uint16 && any_of_items(colors.size(), exceeds_byte)) {
    decode_colors(colors, 65535);
  } else if (type < Type::Float || has_byte_range(colors)) {
    decode_colors(colors, 255);
  } else {
    transform_colors([](Vec3 color) { return min(max(color, splat(0)), splat(1)); });
  }
}

// Exporters fill an unused alpha with 0, or with 1 in a byte. It would hide the entire model.
void ColorProperties::normalize_alpha(std::span<Vec4> colors) const {
  const auto has_alpha_above = [&colors](float limit) {
    return any_of_items(colors.size(), [&](size_t i) { return colors[i].w > limit; });
  };
  const bool is_float = element_.properties[*alpha_].type >= Type::Float;
  const bool is_used = has_alpha_above(is_float ? 0 : 1);
  const float max_value = has_alpha_above(255) ? 65535 : (has_alpha_above(1.5F) ? 255 : 1);
  for_each_item(colors.size(),
                [&](size_t i) { colors[i].w = is_used ? saturate(colors[i].w / max_value) : 1; });
}

}  // namespace tiletrace::ply
