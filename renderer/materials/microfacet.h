// The GGX and Beckmann microfacet distributions. All functions require wo.z > 0.
#pragma once

#include "renderer/sampling/warp.h"
#include "renderer/scene/material.h"

namespace tiletrace {

struct MicrofacetDistribution {
  float alpha_x;
  float alpha_y;
  bool beckmann;
};

TT_FUNC MicrofacetDistribution make_ggx(float alpha) { return {alpha, alpha, false}; }

// The minimum is Mitsuba's. The maximum keeps results finite for extreme input.
TT_FUNC float clamp_alpha(float alpha) { return clamp(alpha, 1e-4F, 100.0F); }

// The minimum alpha is visually a mirror, but needs no delta lobe.
constexpr float kMinLayeredAlpha = 1e-3F;
TT_FUNC float roughness_to_alpha(float roughness) {
  return max(square(roughness), kMinLayeredAlpha);
}

// The normal distribution function D.
TT_FUNC float evaluate_ndf(MicrofacetDistribution microfacet, Vec3 normal) {
  const float alpha_product = microfacet.alpha_x * microfacet.alpha_y;
  const float inverse_product = 1.0F / alpha_product;
  const float x = normal.x * microfacet.alpha_y * inverse_product;
  const float y = normal.y * microfacet.alpha_x * inverse_product;
  const float slope_squared = fmaf(x, x, y * y);
  const float cos_squared = max(normal.z * normal.z, 1e-12F);
  const float inverse = 1.0F / (microfacet.beckmann ? cos_squared : slope_squared + cos_squared);
  const float falloff = microfacet.beckmann ? expf(-slope_squared * inverse) : 1.0F;
  return falloff * inverse * inverse * (inverse_product * kInvPi);
}

// alpha^2 along the azimuth of `w`, times sin^2 theta.
TT_FUNC float get_projected_alpha_squared(MicrofacetDistribution microfacet, Vec3 w) {
  const float x = microfacet.alpha_x * w.x;
  return fmaf(x, x, square(microfacet.alpha_y * w.y));
}

TT_FUNC float get_stretched_length(MicrofacetDistribution microfacet, Vec3 w) {
  return sqrtf(fmaf(w.z, w.z, get_projected_alpha_squared(microfacet, w)));
}

// Smith's G1, from either side. Beckmann's is the rational fit of Walter et al. (2007).
TT_FUNC float evaluate_smith_g1(MicrofacetDistribution microfacet, Vec3 w) {
  const float cosine = fabsf(w.z);
  if (!microfacet.beckmann) return 2 * cosine / (cosine + get_stretched_length(microfacet, w));
  const float a = cosine * inverse_sqrt(max(get_projected_alpha_squared(microfacet, w), 1e-20F));
  return a >= 1.6F ? 1.0F : a * fmaf(2.181F, a, 3.535F) / fmaf(a, fmaf(2.577F, a, 2.276F), 1.0F);
}

// Smith's masking-shadowing term: separable in Mitsuba, and height-correlated in glTF.
TT_FUNC float evaluate_smith_g2(MicrofacetDistribution microfacet, Vec3 wo, Vec3 wi,
                                bool correlated) {
  const float g1_out = evaluate_smith_g1(microfacet, wo);
  const float g1_in = evaluate_smith_g1(microfacet, wi);
  const float product = g1_out * g1_in;
  return correlated ? product / max(g1_out + g1_in - product, 1e-20F) : product;
}

// Visible GGX normals are sampled on a spherical cap (Dupuy and Benyoub 2023). A reflection-only
// lobe uses a smaller cap, which excludes reflections below the horizon (Eto and Tokuyoshi 2023).
constexpr float kFullCap = 1.0F;

TT_FUNC float get_reflection_cap(MicrofacetDistribution microfacet, Vec3 wo) {
  const float alpha_squared = square(min(min(microfacet.alpha_x, microfacet.alpha_y), 1.0F));
  const float s_squared = square(1.0F + sqrtf(fmaf(wo.x, wo.x, wo.y * wo.y)));
  return (1.0F - alpha_squared) * s_squared / fmaf(alpha_squared, wo.z * wo.z, s_squared);
}

TT_FUNC Vec3 sample_ggx_normal(MicrofacetDistribution microfacet, float cap, Vec3 wo, Vec2 u) {
  const Vec3 stretched_wo = normalize({microfacet.alpha_x * wo.x, microfacet.alpha_y * wo.y, wo.z});
  const Vec3 half = stretched_wo + sample_spherical_cap(u, fmaf(cap, stretched_wo.z, 1.0F));
  return normalize({microfacet.alpha_x * half.x, microfacet.alpha_y * half.y, max(half.z, 1e-9F)});
}

// Samples a slope, and mirrors a back-facing one in proportion to its foreshortening (after Heitz
// and d'Eon 2014). Except at grazing angles, this samples visible normals exactly, without an
// inverse error function, and mostly preserves stratification. `u_event` is remapped for reuse.
TT_FUNC Vec3 sample_beckmann_normal(MicrofacetDistribution microfacet, Vec3 wo, Vec2 u,
                                    float& u_event) {
  const float radius = safe_sqrt(-logf(1.0F - u.x));
  const Vec2 azimuth = sample_circle(u.y);
  const float x = microfacet.alpha_x * radius * azimuth.x;
  const float y = microfacet.alpha_y * radius * azimuth.y;
  const bool is_unflipped =
      sample_bernoulli(saturate(1.0F + fmaf(x, wo.x, y * wo.y) / wo.z), u_event);
  return normalize({is_unflipped ? x : -x, is_unflipped ? y : -y, 1.0F});
}

TT_FUNC Vec3 sample_microfacet_normal(MicrofacetDistribution microfacet, float cap, Vec3 wo, Vec2 u,
                                      float& u_event) {
  return microfacet.beckmann ? sample_beckmann_normal(microfacet, wo, u, u_event)
                             : sample_ggx_normal(microfacet, cap, wo, u);
}

// The pdf of sample_microfacet_normal is this factor * evaluate_ndf * dot(wo, normal).
TT_FUNC float get_normal_pdf_factor(MicrofacetDistribution microfacet, float cap, Vec3 wo,
                                    Vec3 normal) {
  if (microfacet.beckmann) return min(1.0F / wo.z, 2 * normal.z / dot(wo, normal));
  return 2.0F / fmaf(cap, wo.z, get_stretched_length(microfacet, wo));
}

}  // namespace tiletrace
