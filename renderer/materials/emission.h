// A material's emitted radiance, shared by light samples and by rays that hit an emitter.
#pragma once

#include "renderer/materials/clearcoat.h"
#include "renderer/scene/features.h"

namespace tiletrace {

// `cosine` is between the geometric normal and the ray, with either sign. As in glTF, a clear coat
// transmits the complement of its Fresnel term.
template <Features F, class Inputs>
TT_FUNC Vec3 get_emitted_radiance(const Material& material, const Inputs& inputs, float cosine) {
  const Vec3 radiance = inputs.get_color(material.emission);
  if ((F & kFeatureCoatSheenAndThinGlass) == 0 || !has_coat(material)) return radiance;
  const float reflectance = mix(kCoatReflectance, 1.0F, schlick_weight(fabsf(cosine)));
  return radiance * (1.0F - saturate(inputs.get_scalar(material.clearcoat)) * reflectance);
}

}  // namespace tiletrace
