// The color properties of a PLY element.
#pragma once

#include <array>
#include <span>

#include "host/import/ply/header.h"

namespace tiletrace::ply {

// The property index of each component of a vector.
using PropertyIndices = std::optional<std::array<size_t, 3>>;

PropertyIndices find_vector_properties(const Element& element, Element::Names x_names,
                                       Element::Names y_names, Element::Names z_names);

class ColorProperties {
 public:
  explicit ColorProperties(const Element& element);

  bool has_color() const { return color_.has_value(); }
  // The stored color, from the values of one record.
  Vec4 get_color(std::span<const double> values) const;
  // Converts all of the element's stored colors to linear RGBA.
  void linearize_colors(std::span<Vec4> colors) const;

 private:
  void normalize_alpha(std::span<Vec4> colors) const;

  const Element& element_;
  PropertyIndices color_;
  std::optional<size_t> alpha_;
  bool is_spherical_harmonic_ = false;  // the constant coefficient of a Gaussian splat
};

}  // namespace tiletrace::ply
