// Splits the specular transmission of thin glass from the rest of its BSDF, so that rays can cross
// the surface without changing direction.
//
// Both functions require a Bsdf of kind ThinDielectric, or a thin one of kind Principled.
#pragma once

#include "renderer/materials/microfacet_lobe.h"

namespace tiletrace {

// The fraction of light that the specular transmission lobe passes, as if it were perfectly smooth.
// `wo` is the direction passed to make_bsdf.
template <Features F>
TT_FUNC Vec3 get_straight_transmittance(const Bsdf& bsdf, Vec3 wo) {
  const float cosine = min(to_upper_hemisphere(wo).z, 1.0F);
  const Vec3 transmittance = evaluate_microfacet_fresnel<F>(bsdf, cosine, true).value;
  if (!is_kind<F, MaterialKind::Principled>(bsdf.kind)) return transmittance;
  const PrincipledTerms& terms = bsdf.principled;
  return transmittance *
         (terms.coat.transmittance * get_sheen_transmittance(terms.sheen, terms.sheen.albedo));
}

// Afterward, `bsdf` evaluates and samples all lobes except the specular transmission and its
// multiple scattering.
template <Features F>
TT_FUNC void remove_straight_transmission(Bsdf& bsdf) {
  bsdf.transmitted = splat(0);
  bsdf.transmission_weight = 0;
  if (!is_kind<F, MaterialKind::Principled>(bsdf.kind)) return;
  bsdf.principled.glass_multiple_scattering = 0;
  bsdf.probabilities.microfacet *= 1.0F - bsdf.principled.glass_microfacet_fraction;
  bsdf.probabilities.diffuse_transmission *= 1.0F - bsdf.principled.glass_diffuse_fraction;
  bsdf.probabilities = normalize_lobe_weights(bsdf.probabilities);
}

}  // namespace tiletrace
