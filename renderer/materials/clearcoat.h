// glTF's clear coat: a GGX layer with an IOR of 1.5 and a separate normal.
#pragma once

#include "renderer/materials/ggx_albedo.h"
#include "renderer/materials/lobes.h"

namespace tiletrace {

constexpr float kCoatReflectance = 0.04F;

TT_FUNC bool has_coat(const Material& material) {
  return material.kind == MaterialKind::Principled && material.clearcoat.value > 0;
}

// A rotation by pi that exchanges the coat's normal and +z. It is its own inverse.
TT_FUNC Vec3 swap_coat_frame(const CoatLayer& coat, Vec3 w) {
  const Vec3 axis{coat.normal.x, coat.normal.y, coat.normal.z + 1.0F};
  return madd(axis, dot(w, axis) / axis.z, -w);
}

TT_FUNC MicrofacetTableRow find_coat_row(const CoatLayer& coat) {
  return GgxAlbedoTable::find_isotropic_row(kGgxTableStart, coat.roughness);
}

TT_FUNC float get_coat_transmittance(const CoatLayer& coat, GgxAlbedo albedo) {
  return fmaf(-coat.weight, get_schlick_albedo(albedo, kCoatReflectance, 1.0F), 1.0F);
}

TT_FUNC float get_coat_transmittance(const CoatLayer& coat, const float* tables, Vec3 w) {
  return get_coat_transmittance(
      coat, get_ggx_albedo(tables, find_coat_row(coat), {0, 0, dot(w, coat.normal)}));
}

// The factor of the layers below. It is that of the more oblique direction, which is reciprocal.
TT_FUNC float get_coat_attenuation(const CoatLayer& coat, const float* tables, Vec3 wi) {
  return min(coat.transmittance, get_coat_transmittance(coat, tables, wi));
}

// The coat's reflection, and its pdf without the lobe selection probability.
TT_FUNC BsdfValue evaluate_coat(const CoatLayer& coat, Vec3 wo, Vec3 wi, Vec3 half) {
  // An isotropic lobe needs only the sine and cosine of each direction.
  const auto to_coat_frame = [&](Vec3 w) {
    const float cosine = dot(w, coat.normal);
    return Vec3{length(madd(coat.normal, -cosine, w)), 0, cosine};
  };
  const Vec3 coat_wo = to_coat_frame(wo);
  const Vec3 coat_wi = to_coat_frame(wi);
  if (min(wi.z, min(coat_wo.z, coat_wi.z)) <= 0) return {};
  const MicrofacetDistribution microfacet = make_ggx(roughness_to_alpha(coat.roughness));
  const Vec3 normal = to_coat_frame(half);
  const float ndf = 0.25F * evaluate_ndf(microfacet, normal);
  const float reflectance = coat.weight * mix(kCoatReflectance, 1, schlick_weight(dot(wo, half)));
  return {
      splat(reflectance * ndf * evaluate_smith_g2(microfacet, coat_wo, coat_wi, true) / coat_wo.z),
      ndf * get_normal_pdf_factor(microfacet, kFullCap, coat_wo, normal)};
}

}  // namespace tiletrace
