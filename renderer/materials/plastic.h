// A diffuse base under a smooth or rough dielectric coat: Mitsuba's "plastic" and "roughplastic".
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

TT_FUNC float get_plastic_transmittance(const Bsdf& bsdf, const float* tables, float cosine) {
  return bsdf.delta ? 1.0F - fresnel_dielectric(cosine, bsdf.eta).reflectance
                    : PlasticTable::evaluate(tables, bsdf.plastic.row, 0, cosine);
}

TT_FUNC void set_plastic(Bsdf& bsdf, const Material& material, const float* tables, Vec3 wo,
                         Vec3 color) {
  const bool varies = has_varying_roughness(material) && !bsdf.delta;
  const float roughness = varies ? sqrtf(min(bsdf.microfacet.alpha_x, 1.0F)) : 0.0F;
  bsdf.plastic = {PlasticTable::find_row(material.table, roughness)};
  const float entry_transmittance = get_plastic_transmittance(bsdf, tables, wo.z);
  const float internal_reflectance = PlasticTable::get_mean(tables, bsdf.plastic.row, 0);
  const Vec3 tint = material.nonlinear ? min(color, splat(1)) : splat(1);
  const Vec3 base = color / madd(tint, -internal_reflectance, splat(1));
  bsdf.diffuse = base * (entry_transmittance / square(bsdf.eta));
  // By reciprocity, the coat's mean transmittance from outside is eta^2 (1 - trapped).
  bsdf.probabilities = normalize_lobe_weights(
      {.diffuse = average(base) * entry_transmittance * (1.0F - internal_reflectance),
       .microfacet = average(bsdf.specular) * (1.0F - entry_transmittance)});
}

}  // namespace tiletrace
