// The metallic-roughness parameters that describe a specular-glossiness material in the passes.
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

struct MetallicParameters {
  Vec3 base_color;
  float metallic;
};

// Finds the mix of a metal and the default dielectric, with one base color, whose diffuse and
// specular luminances are those of `material`. Requires material.is_specular_glossiness.
template <class Inputs>
TT_FUNC MetallicParameters convert_specular_glossiness(const Material& material,
                                                       const Inputs& inputs) {
  constexpr float kDielectricF0 = 0.04F;
  const Vec3 specular =
      saturate_color(inputs.get_color(material.specular_color) * ior_to_f0(material.ior));
  const Vec3 diffuse = saturate_color(inputs.get_base_color(material)) *
                       min((1.0F - max_component(specular)) / (1.0F - kDielectricF0), 1.0F);
  // diffuse = base * (1 - metallic) and specular = mix(F0, base, metallic) give a quadratic.
  const float excess = luminance(specular) - kDielectricF0;
  if (excess < 1e-6F) return {diffuse, 0};
  const float linear = luminance(diffuse) + excess - kDielectricF0;
  const float root = sqrtf(fmaf(linear, linear, 4 * kDielectricF0 * excess));
  const float metallic = saturate((root - linear) / (2 * kDielectricF0));
  return {saturate_color(diffuse + specular - splat(kDielectricF0 * (1.0F - metallic))), metallic};
}

}  // namespace tiletrace
