// The main microfacet lobe. All material kinds but Diffuse use it, with different Fresnel terms.
#pragma once

#include "renderer/materials/make_bsdf.h"

namespace tiletrace {

// The microfacet normal that scatters wo into wi.
struct HalfVector {
  Vec3 normal;
  float inverse_length_squared;  // before normalization
};

TT_FUNC HalfVector get_half_vector(const Bsdf& bsdf, Vec3 wo, Vec3 wi) {
  // Thin transmission is a reflection, mirrored to the opposite hemisphere.
  const bool refracted = wi.z < 0 && !bsdf.thin;
  const Vec3 sum = refracted ? madd(wi, bsdf.eta, wo) : wo + Vec3{wi.x, wi.y, fabsf(wi.z)};
  const float scale = inverse_sqrt(max(length_squared(sum), 1e-16F));
  return {sum * copysignf(scale, sum.z), scale * scale};
}

// The Fresnel term of the kind's dielectric interface.
template <Features F>
TT_FUNC Refraction evaluate_interface_fresnel(const Bsdf& bsdf, float cosine) {
  Refraction result = fresnel_dielectric(cosine, bsdf.eta);
  if (is_kind<F, MaterialKind::ThinDielectric>(bsdf.kind)) {
    result.reflectance = compute_thin_dielectric_reflectance(result.reflectance);
  } else if (is_kind<F, MaterialKind::Principled>(bsdf.kind)) {
    const PrincipledTerms& terms = bsdf.principled;
    result.reflectance = bsdf.thin
                             ? mix(terms.f0, terms.specular, schlick_weight(cosine))
                             : scale_glass_reflectance(result.reflectance, terms.glass_specular);
  }
  return result;
}

// `refraction` is the result of evaluate_interface_fresnel at `cosine`.
template <Features F>
TT_FUNC Vec3 get_microfacet_reflectance(const Bsdf& bsdf, float cosine, Refraction refraction) {
  if (!is_layered<F>(bsdf.kind)) return bsdf.specular * refraction.reflectance;
  const float weight = bsdf.kind == MaterialKind::Disney
                           ? get_disney_schlick_weight(cosine, refraction, bsdf.eta)
                           : schlick_weight(cosine);
  const float achromatic = fmaf(bsdf.grazing, weight, bsdf.glass * refraction.reflectance);
  return madd(bsdf.specular, 1.0F - weight, splat(achromatic));
}

// A microfacet's reflectance or transmittance, and the probability of sampling that event.
template <Features F>
TT_FUNC BsdfValue evaluate_microfacet_fresnel(const Bsdf& bsdf, float cosine, bool transmitted) {
  if (is_kind<F, MaterialKind::Conductor>(bsdf.kind)) {
    return {bsdf.specular * fresnel_conductor(cosine, bsdf.conductor.eta, bsdf.conductor.k), 1};
  }
  const Refraction refraction = evaluate_interface_fresnel<F>(bsdf, cosine);
  const float probability = get_transmission_probability(bsdf, refraction.reflectance);
  Vec3 value = transmitted ? bsdf.transmitted * (1.0F - refraction.reflectance)
                           : get_microfacet_reflectance<F>(bsdf, cosine, refraction);
  if (is_kind<F, MaterialKind::Principled>(bsdf.kind) && has_film<F>(bsdf.principled)) {
    value = apply_film(bsdf, value, cosine, refraction, transmitted);
  }
  return {value, transmitted ? probability : 1.0F - probability};
}

// For a delta lobe, wi must be one of its two directions, and the pdf is a discrete probability.
template <Features F>
TT_FUNC BsdfValue evaluate_microfacet_lobe(const Bsdf& bsdf, Vec3 wo, Vec3 wi, HalfVector half,
                                           bool delta) {
  const bool transmitted = wi.z < 0;
  const bool refracted = transmitted && !bsdf.thin;
  const float cos_out = delta ? wo.z : dot(wo, half.normal);
  // Refraction scales radiance by the squared ratio of the IORs.
  const float eta_squared = refracted ? square(bsdf.eta) : 1.0F;
  float value = 1.0F / eta_squared;
  float pdf = bsdf.probabilities.microfacet;
  if (!delta) {
    const float cos_in = refracted ? -dot(wi, half.normal) : cos_out;
    if (min(cos_out, cos_in) <= 0) return {};
    const float jacobian = refracted ? cos_out * cos_in * half.inverse_length_squared : 0.25F;
    MicrofacetDistribution microfacet = bsdf.microfacet;
    microfacet.beckmann = microfacet.beckmann && (F & kFeatureAnalyticBsdfs) != 0;
    const float ndf_jacobian = evaluate_ndf(microfacet, half.normal) * jacobian;
    const bool correlated = is_kind<F, MaterialKind::Principled>(bsdf.kind);
    value = ndf_jacobian * evaluate_smith_g2(microfacet, wo, wi, correlated) / wo.z;
    pdf *=
        ndf_jacobian * eta_squared * get_normal_pdf_factor(microfacet, bsdf.cap, wo, half.normal);
  }
  const BsdfValue fresnel = evaluate_microfacet_fresnel<F>(bsdf, min(cos_out, 1.0F), transmitted);
  return {fresnel.value * value, fresnel.pdf * pdf};
}

// Reflects or transmits at a microfacet. Returns zero for a direction in the wrong hemisphere.
template <Features F>
TT_FUNC Vec3 scatter_at_microfacet(const Bsdf& bsdf, Vec3 wo, Vec3 normal, bool may_transmit,
                                   float u_event) {
  Vec3 wi = reflect(wo, normal);
  bool transmitted = false;
  if (may_transmit) {
    const Refraction refraction = evaluate_interface_fresnel<F>(bsdf, max(dot(wo, normal), 0.0F));
    transmitted = u_event < get_transmission_probability(bsdf, refraction.reflectance);
    if (transmitted) {
      wi = bsdf.thin ? flip_z(wi) : refract(wo, normal, bsdf.eta, refraction.cos_refracted);
    }
  }
  return (wi.z < 0) == transmitted ? wi : splat(0);
}

}  // namespace tiletrace
