// Glass: Mitsuba's "dielectric", "roughdielectric" and "thindielectric".
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

TT_FUNC void set_dielectric(Bsdf& bsdf, const Material& material, Vec3 color) {
  bsdf.thin = bsdf.kind == MaterialKind::ThinDielectric;
  bsdf.delta = bsdf.delta || bsdf.thin;
  if (bsdf.delta && material.ior == 1) bsdf.eta = 1;  // only rough interfaces need clamp_ior
  bsdf.transmitted = color;
  bsdf.transmission_weight = average(color) / max(average(bsdf.specular), 1e-3F);
  bsdf.probabilities.microfacet = 1;
}

// The reflectance of two parallel interfaces, including all internal reflections.
TT_FUNC float compute_thin_dielectric_reflectance(float reflectance) {
  return 2 * reflectance / (1.0F + reflectance);
}

}  // namespace tiletrace
