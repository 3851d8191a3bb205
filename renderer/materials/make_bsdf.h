// Evaluates a material's inputs at a surface point, and builds its BSDF.
//
// Every call on `inputs` inlines a texture fetch, so kinds share call sites.
#pragma once

#include "renderer/materials/conductor.h"
#include "renderer/materials/dielectric.h"
#include "renderer/materials/diffuse.h"
#include "renderer/materials/disney.h"
#include "renderer/materials/plastic.h"
#include "renderer/materials/principled.h"
#include "renderer/scene/features.h"

namespace tiletrace {

// Whether `kind` is `Expected`; false at compile time if F excludes that kind.
template <Features F, MaterialKind Expected>
TT_FUNC bool is_kind(MaterialKind kind) {
  constexpr Features kFeature =
      Expected == MaterialKind::Principled ? kFeaturePrincipledBsdf : kFeatureAnalyticBsdfs;
  return (F & (Expected == MaterialKind::Disney ? kFeatureDisneyBsdf : kFeature)) != 0 &&
         kind == Expected;
}

template <Features F>
TT_FUNC bool is_layered(MaterialKind kind) {
  return is_kind<F, MaterialKind::Principled>(kind) || is_kind<F, MaterialKind::Disney>(kind);
}

// Whether a transmitted path enters a medium.
TT_FUNC bool is_refractive(const Material& material) {
  const bool solid = material.kind == MaterialKind::Disney ||
                     (material.kind == MaterialKind::Principled && !material.thin);
  return material.kind == MaterialKind::Dielectric || (solid && material.transmission.value > 0);
}

TT_FUNC bool has_diffuse_transmission(const Material& material) {
  return material.kind == MaterialKind::Principled && material.diffuse_transmission.value > 0;
}

template <Features F>
TT_FUNC bool is_opaque(const Material& material) {
  return !is_kind<F, MaterialKind::Dielectric>(material.kind) &&
         !is_kind<F, MaterialKind::ThinDielectric>(material.kind) &&
         !(is_layered<F>(material.kind) && material.transmission.value > 0) &&
         !((F & kFeatureIridescenceAndTranslucency) != 0 && has_diffuse_transmission(material));
}

// Flips wo to +z, and clamps its cosine above 0.
TT_FUNC Vec3 to_upper_hemisphere(Vec3 wo) { return {wo.x, wo.y, max(fabsf(wo.z), 1e-6F)}; }

// The inputs that analytic and layered kinds read at the same call sites.
struct SharedInputs {
  Vec3 color;
  Vec3 specular_color;
  Vec3 extra_color;  // a conductor's eta, or Principled's sheen
  float roughness;
  float anisotropy;  // roughness_v, or a layered kind's anisotropy
};

template <Features F, class Inputs>
TT_FUNC SharedInputs read_shared_inputs(const Material& material, const Inputs& inputs,
                                        Vec3 color) {
  const bool layered = is_layered<F>(material.kind);
  return {color, clamp_color(inputs.get_color(material.specular_color)),
          clamp_color(inputs.get_color(layered ? material.sheen_color : material.eta)),
          inputs.get_scalar(material.roughness),
          inputs.get_scalar(layered ? material.anisotropy : material.roughness_v)};
}

template <class Inputs>
TT_FUNC void set_analytic(Bsdf& bsdf, const Material& material, const float* tables, Vec3 wo,
                          const Inputs& inputs, const SharedInputs& shared) {
  const bool plastic = material.kind == MaterialKind::Plastic;
  const bool isotropic = plastic || material.roughness_v.value < 0;
  bsdf.delta = material.roughness.value <= 0 && (isotropic || material.roughness_v.value == 0);
  bsdf.microfacet = {clamp_alpha(shared.roughness),
                     clamp_alpha(isotropic ? shared.roughness : shared.anisotropy),
                     material.distribution == Distribution::Beckmann};
  bsdf.specular = shared.specular_color;
  if (material.kind == MaterialKind::Conductor) {
    set_conductor(bsdf, shared.extra_color, clamp_color(inputs.get_color(material.k)));
  } else if (plastic) {
    set_plastic(bsdf, material, tables, wo, shared.color);
  } else {
    set_dielectric(bsdf, material, shared.color);
  }
}

template <class Inputs>
TT_FUNC void read_film_and_translucency(PrincipledInputs& extra, const Material& material,
                                        const Inputs& inputs) {
  if (material.iridescence.value > 0) {
    const Vec2 range = material.iridescence_thickness_range;
    const float blend = saturate(inputs.get_scalar(material.iridescence_thickness));
    // Films above the maximum thickness show no fringes.
    extra.film_thickness = clamp(mix(range.x, range.y, blend), 0.0F, 1e5F);
    if (extra.film_thickness > 0) {
      extra.iridescence = saturate(inputs.get_scalar(material.iridescence));
    }
  }
  if (material.diffuse_transmission.value > 0) {
    extra.diffuse_transmission = saturate(inputs.get_scalar(material.diffuse_transmission));
    extra.diffuse_transmission_color =
        saturate_color(inputs.get_color(material.diffuse_transmission_color));
  }
}

template <Features F, class Inputs>
TT_FUNC void set_layered(Bsdf& bsdf, const Material& material, const float* tables, Vec3 wo,
                         bool back_facing, const Inputs& inputs, const SharedInputs& shared,
                         Vec3 coat_normal, float ior) {
  constexpr bool kExtraLobes = (F & kFeatureCoatSheenAndThinGlass) != 0;
  constexpr bool kHasSolidGlass = (F & kFeatureSolidGlassAndAnisotropy) != 0;
  const bool disney = is_kind<F, MaterialKind::Disney>(material.kind);
  const auto read_factor = [&](const ScalarInput& input) {
    return saturate(inputs.get_scalar(input));
  };
  const LayeredInputs values{
      .color = saturate_color(shared.color),
      .roughness = saturate(shared.roughness),
      .anisotropy = kHasSolidGlass ? saturate(shared.anisotropy) : 0.0F,
      .metallic = read_factor(material.metallic),
      .transmission = kExtraLobes && material.transmission.value > 0
                          ? read_factor(material.transmission)
                          : 0.0F,
      .clearcoat = kExtraLobes ? read_factor(material.clearcoat) : 0.0F,
      .specular = read_factor(disney ? material.specular_tint : material.specular),
      .coat_roughness =
          read_factor(disney ? material.clearcoat_gloss : material.clearcoat_roughness),
      .sheen = read_factor(disney ? material.sheen : material.sheen_roughness)};
  if (disney) {
    set_disney(bsdf, wo, values, read_factor(material.sheen_tint), read_factor(material.flatness));
    return;
  }
  if (values.clearcoat <= 0) coat_normal = {0, 0, 1};
  if (back_facing) coat_normal = flip_z(-coat_normal);
  // The sheen table exists only if the constant sheen color is nonzero.
  const Vec3 sheen =
      kExtraLobes && max_component(material.sheen_color.value) > 0 ? shared.extra_color : splat(0);
  bsdf.thin = !kHasSolidGlass || !is_refractive(material);
  PrincipledInputs extra{
      .specular_color = shared.specular_color,
      .sheen_color = sheen,
      .coat_normal = coat_normal,
      .glass_table_weight =
          bsdf.thin ? 1.0F : get_glass_table_weight(ior, clamp_ior(material.ior))};
  if constexpr ((F & kFeatureIridescenceAndTranslucency) != 0) {
    read_film_and_translucency(extra, material, inputs);
  }
  set_principled<F>(bsdf, material, tables, wo, values, extra);
}

// `inputs` has the interface of MaterialInputs. `material` must not be a Blend or a FrontAndBack.
// `ior_scale` multiplies the IOR of solid glass, for dispersion and for a surrounding medium.
template <Features F, class Inputs>
TT_FUNC Bsdf make_bsdf(const Material& material, const float* tables, Vec3 wo, const Inputs& inputs,
                       Vec3 coat_normal = {0, 0, 1}, float ior_scale = 1) {
  Bsdf bsdf{};
  const Vec3 color = clamp_color(inputs.get_base_color(material));
  bsdf.albedo = color;
  const bool back_facing = wo.z < 0;
  if ((F & kFeaturePrincipledBsdf) != 0 && material.kind == MaterialKind::Unlit) return bsdf;
  if (back_facing && !material.two_sided && is_opaque<F>(material)) {
    bsdf.albedo = splat(0);
    return bsdf;
  }
  if (!kHasMicrofacets<F> || material.kind == MaterialKind::Diffuse) {
    set_diffuse(bsdf, color);
    return bsdf;
  }

  const Vec3 upper_wo = to_upper_hemisphere(wo);
  const bool solid = (F & kFeatureAnalyticBsdfs) != 0 && is_refractive(material);
  const float ior = clamp_ior(solid ? material.ior * ior_scale : material.ior);
  bsdf.kind = material.kind;
  bsdf.inside = back_facing && solid;
  bsdf.eta = bsdf.inside ? 1.0F / ior : ior;
  const SharedInputs shared = read_shared_inputs<F>(material, inputs, color);
  if (is_layered<F>(material.kind)) {
    set_layered<F>(bsdf, material, tables, upper_wo, back_facing, inputs, shared, coat_normal, ior);
  } else if ((F & kFeatureAnalyticBsdfs) != 0) {
    set_analytic(bsdf, material, tables, upper_wo, inputs, shared);
  }
  bsdf.cap = solid ? kFullCap : get_reflection_cap(bsdf.microfacet, upper_wo);
  return bsdf;
}

}  // namespace tiletrace
