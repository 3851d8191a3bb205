// Evaluates and samples any material.
//
// Directions are unit vectors in the shading frame, whose +z is the front side. wo points toward
// the camera, and must be the one passed to make_bsdf. wi points toward the light.
#pragma once

#include "renderer/materials/microfacet_lobe.h"

namespace tiletrace {

// Without this feature, the cosine lobe on the opposite side implies a transmission_weight.
template <Features F>
TT_FUNC bool has_diffuse_transmission(const Bsdf& bsdf) {
  return (F & kFeatureIridescenceAndTranslucency) != 0 &&
         bsdf.probabilities.diffuse_transmission > 0;
}

template <Features F>
TT_FUNC bool has_non_delta_lobe(const Bsdf& bsdf) {
  const LobeProbabilities& lobes = bsdf.probabilities;
  if constexpr (!kHasMicrofacets<F>) return lobes.diffuse > 0;
  const float coat = (F & kFeaturePrincipledBsdf) != 0 ? lobes.coat : 0.0F;
  return lobes.diffuse + coat + (bsdf.delta ? 0.0F : lobes.microfacet) > 0 ||
         has_diffuse_transmission<F>(bsdf);
}

// Whether a non-delta lobe transmits.
template <Features F>
TT_FUNC bool has_transmission(const Bsdf& bsdf) {
  return (kHasMicrofacets<F> && !bsdf.delta && bsdf.transmission_weight > 0) ||
         has_diffuse_transmission<F>(bsdf);
}

// Whether nearly all reflected light comes from a narrow cone around the specular direction.
template <Features F>
TT_FUNC bool is_near_specular(const Bsdf& bsdf) {
  return kHasMicrofacets<F> && !has_transmission<F>(bsdf) && bsdf.probabilities.microfacet > 0.9F &&
         max(bsdf.microfacet.alpha_x, bsdf.microfacet.alpha_y) < 0.15F;
}

// Evaluates the delta lobe if `delta` is set, and otherwise all other lobes. Requires wo.z > 0.
template <Features F>
TT_FUNC BsdfValue evaluate_lobes(const Bsdf& bsdf, const float* tables, Vec3 wo, Vec3 wi,
                                 bool delta) {
  const bool is_reflection = wi.z > kMinCosTheta;
  const bool transmits = bsdf.transmission_weight > 0 || has_diffuse_transmission<F>(bsdf);
  if (!is_reflection && !(wi.z < -kMinCosTheta && transmits)) return {};
  const float lambert = is_reflection && !delta ? wi.z * kInvPi : 0.0F;
  const HalfVector half = get_half_vector(bsdf, wo, wi);
  BsdfValue result{};
  if (bsdf.probabilities.microfacet > 0 && bsdf.delta == delta) {
    result = evaluate_microfacet_lobe<F>(bsdf, wo, wi, half, delta);
  }
  result.pdf = fmaf(bsdf.probabilities.diffuse, lambert, result.pdf);
  if (is_kind<F, MaterialKind::Principled>(bsdf.kind)) {
    result.pdf =
        fmaf(bsdf.probabilities.diffuse_transmission, cosine_hemisphere_pdf(-wi.z), result.pdf);
    return add_principled_lobes<F>(bsdf, tables, wo, wi, half.normal, result);
  }
  if (is_kind<F, MaterialKind::Disney>(bsdf.kind)) {
    return add_disney_lobes(bsdf, wo, wi, half.normal, result);
  }
  const bool coated = is_kind<F, MaterialKind::Plastic>(bsdf.kind);
  const float exit_transmittance = coated ? get_plastic_transmittance(bsdf, tables, wi.z) : 1.0F;
  return {madd(bsdf.diffuse, lambert * exit_transmittance, result.value), result.pdf};
}

// Excludes delta lobes.
template <Features F>
TT_FUNC BsdfValue evaluate_bsdf(const Bsdf& bsdf, const float* tables, Vec3 wo, Vec3 wi) {
  if constexpr (!kHasMicrofacets<F>) return evaluate_diffuse(bsdf.diffuse, wo, wi);
  return evaluate_lobes<F>(bsdf, tables, to_upper_hemisphere(wo), flip_to_wo_side(wo, wi), false);
}

// Samples a microfacet normal of the main lobe, or of the clear coat if `coat` is set.
template <Features F>
TT_FUNC Vec3 sample_lobe_normal(const Bsdf& bsdf, Vec3 wo, bool coat, Vec2 u, float& u_event) {
  if (bsdf.delta) return {0, 0, 1};
  if (coat && is_kind<F, MaterialKind::Disney>(bsdf.kind)) {
    return sample_gtr1_normal(bsdf.disney.coat_alpha, u);
  }
  MicrofacetDistribution microfacet =
      coat ? make_ggx(roughness_to_alpha(bsdf.principled.coat.roughness)) : bsdf.microfacet;
  microfacet.beckmann = microfacet.beckmann && (F & kFeatureAnalyticBsdfs) != 0;
  const Vec3 lobe_wo = coat ? swap_coat_frame(bsdf.principled.coat, wo) : wo;
  const Vec3 normal =
      sample_microfacet_normal(microfacet, coat ? kFullCap : bsdf.cap, lobe_wo, u, u_event);
  if (!coat) return normal;
  // A reflection below the coat's horizon has a pdf of 0. A tangential normal rejects the sample.
  if (reflect(lobe_wo, normal).z <= 0) return {1, 0, 0};
  return swap_coat_frame(bsdf.principled.coat, normal);
}

template <Features F>
TT_FUNC BsdfSample sample_bsdf(const Bsdf& bsdf, const float* tables, Vec3 wo, Vec2 u,
                               float u_lobe) {
  if constexpr (!kHasMicrofacets<F>) return sample_diffuse(bsdf.diffuse, wo, u);
  const LobeProbabilities& lobes = bsdf.probabilities;
  constexpr bool kHasCoat = (F & kFeatureCoatSheenAndThinGlass) != 0;
  const Vec3 upper_wo = to_upper_hemisphere(wo);
  const float glossy = kHasCoat ? lobes.microfacet + lobes.coat : lobes.microfacet;
  const bool delta = bsdf.delta && u_lobe < glossy;
  Vec3 wi;
  if (u_lobe < glossy) {
    const bool coat = kHasCoat && u_lobe >= lobes.microfacet;
    float u_event = coat ? 0.0F : min(u_lobe / lobes.microfacet, kOneMinusEpsilon);
    const Vec3 normal = sample_lobe_normal<F>(bsdf, upper_wo, coat, u, u_event);
    wi = scatter_at_microfacet<F>(bsdf, upper_wo, normal, !coat && bsdf.transmission_weight > 0,
                                  u_event);
  } else {
    wi = sample_cosine_hemisphere(u);
    if (kHasCoat && u_lobe < glossy + lobes.diffuse_transmission) wi = flip_z(wi);
  }
  const BsdfValue result = evaluate_lobes<F>(bsdf, tables, upper_wo, wi, delta);
  if (!(result.pdf > 1e-20F)) return {};
  return {flip_to_wo_side(wo, wi), result.value / result.pdf, result.pdf, delta};
}

}  // namespace tiletrace
