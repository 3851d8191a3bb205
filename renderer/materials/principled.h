// glTF 2.0's material: a mix of metal, a diffuse dielectric and thin or solid glass, under an
// iridescent film, sheen and a clear coat.
//
// Multiple scattering between microfacets is a diffuse-like lobe, proportional to the
// single-scattering energy loss of both directions (Kulla and Conty 2017). The diffuse base is
// scaled by the specular layer's transmittance in the same way. The BSDF is therefore reciprocal,
// and a white material preserves energy.
#pragma once

#include "renderer/materials/iridescence.h"
#include "renderer/materials/layer_loss.h"
#include "renderer/scene/features.h"

namespace tiletrace {

constexpr float kMinDivisor = 1e-6F;

// The inputs that Disney lacks.
struct PrincipledInputs {
  Vec3 specular_color;
  Vec3 sheen_color;
  Vec3 coat_normal;
  float glass_table_weight;  // see get_glass_table_weight
  float iridescence;
  float film_thickness;
  float diffuse_transmission;
  Vec3 diffuse_transmission_color;
};

template <Features F>
TT_FUNC bool has_film(const PrincipledTerms& terms) {
  return (F & kFeatureIridescenceAndTranslucency) != 0 && terms.film.weight > 0;
}

TT_FUNC MicrofacetDistribution make_principled_distribution(float roughness, float anisotropy) {
  const float alpha = roughness_to_alpha(roughness);
  return {mix(alpha, 1.0F, square(anisotropy)), alpha, false};
}

TT_FUNC void find_table_rows(PrincipledTerms& terms, const Material& material,
                             const LayeredInputs& inputs, bool anisotropic) {
  const bool varies = has_varying_roughness(material);
  const float roughness = varies ? inputs.roughness : 0.0F;
  if (anisotropic) {
    const float anisotropy = varies ? inputs.anisotropy : 0.0F;
    const uint32_t ggx_size = varies ? GgxAlbedoTable::kSize : GgxAlbedoTable::kCellSize;
    terms.ggx_row = GgxAlbedoTable::find_cell(material.table, roughness, anisotropy);
    terms.glass_row = GlassLossTable::find_cell(material.table + ggx_size, roughness, anisotropy);
  } else {
    terms.ggx_row = GgxAlbedoTable::find_isotropic_row(kGgxTableStart, inputs.roughness);
    terms.glass_row = GlassLossTable::find_isotropic_row(material.table, roughness);
  }
}

// Scales the Fresnel term of solid glass, except under total internal reflection.
TT_FUNC float scale_glass_reflectance(float reflectance, float specular) {
  return reflectance < 1 ? reflectance * specular : 1.0F;
}

// The loss tables of solid glass are for `table_ior`. This factor fades out their compensation as
// `ior` departs from it, faster than the actual loss can decrease.
TT_FUNC float get_glass_table_weight(float ior, float table_ior) {
  const float deviation = fabsf(ior - table_ior) / fabsf(table_ior - 1.0F);
  return saturate(1.0F - deviation * fmaf(2.0F, deviation, 0.3F));
}

TT_FUNC float get_glass_loss(const PrincipledTerms& terms, const float* tables, bool inside,
                             Vec3 w) {
  const uint32_t side = inside ? kGlassInside : 0;
  return mix(GlassLossTable::evaluate(tables, terms.glass_row, side, w),
             GlassLossTable::evaluate(tables, terms.glass_row, side + kGlassReflecting, w),
             terms.glass_specular);
}

TT_FUNC float get_mean_glass_loss(const PrincipledTerms& terms, const float* tables, bool inside) {
  const uint32_t side = inside ? kGlassInside : 0;
  return mix(GlassLossTable::get_mean(tables, terms.glass_row, side),
             GlassLossTable::get_mean(tables, terms.glass_row, side + kGlassReflecting),
             terms.glass_specular);
}

// The fraction of light that the specular layer transmits to the diffuse base.
template <Features F>
TT_FUNC float get_specular_transmittance(const PrincipledTerms& terms, GgxAlbedo albedo) {
  float reflected = get_schlick_albedo(albedo, terms.f0, terms.specular);
  if (has_film<F>(terms)) {
    reflected = mix(reflected, estimate_film_albedo(terms.film, albedo), terms.film.weight);
  }
  return max(1.0F - reflected, 0.0F);
}

// The cosine-weighted mean of get_specular_transmittance. The film's effect has no table, and is
// integrated by the midpoint rule.
template <Features F>
TT_FUNC float get_mean_specular_transmittance(const PrincipledTerms& terms, const float* tables,
                                              GgxAlbedo mean) {
  float transmittance = get_specular_transmittance<0>(terms, mean);
  if (!has_film<F>(terms)) return transmittance;
  constexpr uint32_t kStepCount = 6;
#ifdef __CUDA_ARCH__
#pragma unroll 1  // inlines the Fresnel term once
#endif
  for (uint32_t step = 0; step < kStepCount; ++step) {
    const float cosine = (static_cast<float>(step) + 0.5F) / kStepCount;
    const float diagonal = sqrtf(0.5F * (1.0F - cosine * cosine));
    const GgxAlbedo albedo = get_ggx_albedo(tables, terms.ggx_row, {diagonal, diagonal, cosine});
    const float change =
        get_specular_transmittance<F>(terms, albedo) - get_specular_transmittance<0>(terms, albedo);
    transmittance = fmaf(change, cosine * (2.0F / kStepCount), transmittance);
  }
  return transmittance;
}

// The color of metal after two or more microfacet reflections.
TT_FUNC Vec3 get_multiple_scattering_color(Vec3 color, float mean_loss) {
  const Vec3 mean_fresnel = mix(color, splat(1), kMeanSchlickWeight);
  return mean_fresnel * mean_fresnel * (1.0F - mean_loss) /
         madd(mean_fresnel, -mean_loss, splat(1));
}

// Each of the following functions sets one component, and adds its albedos to bsdf.probabilities.

TT_FUNC void set_metal(Bsdf& bsdf, const LayeredInputs& inputs, GgxAlbedo albedo_wo,
                       GgxAlbedo mean) {
  const Vec3 multiple_scattering =
      get_multiple_scattering_color(inputs.color, mean.loss) * (inputs.metallic * albedo_wo.loss);
  bsdf.principled.metal_multiple_scattering = multiple_scattering / max(mean.loss, kMinDivisor);
  bsdf.specular = inputs.color * inputs.metallic;
  bsdf.grazing = inputs.metallic;
  bsdf.probabilities.diffuse += average(multiple_scattering);
}

// `weight` is the fraction of the material that is a diffuse dielectric.
template <Features F>
TT_FUNC void set_base(Bsdf& bsdf, const float* tables, Vec3 color, float weight,
                      const PrincipledInputs& extra, GgxAlbedo albedo_wo, GgxAlbedo mean) {
  PrincipledTerms& terms = bsdf.principled;
  const float transmittance = get_specular_transmittance<F>(terms, albedo_wo);
  const float scale =
      1.0F / max(get_mean_specular_transmittance<F>(terms, tables, mean), kMinDivisor);
  Vec3 albedo = color * weight * transmittance;
  if ((F & kFeatureIridescenceAndTranslucency) != 0 && extra.diffuse_transmission > 0) {
    // Solid glass changes the medium. For reciprocity, the side with the higher IOR transmits only
    // eta^2 of the light and reflects the remainder, and radiance is divided by eta^2.
    const float eta_squared = bsdf.thin ? 1.0F : square(bsdf.eta);
    const float escaping = min(eta_squared, 1.0F);
    const Vec3 diffused =
        extra.diffuse_transmission_color * (extra.diffuse_transmission * weight * transmittance);
    albedo = madd(diffused, 1.0F - escaping, albedo * (1.0F - extra.diffuse_transmission));
    terms.diffuse_transmitted = diffused * (scale * escaping / eta_squared);
    bsdf.probabilities.diffuse_transmission += average(diffused) * escaping;
  }
  bsdf.diffuse = albedo * scale;
  bsdf.probabilities.diffuse += average(albedo);
}

TT_FUNC void set_glass(Bsdf& bsdf, const float* tables, Vec3 wo, float table_weight,
                       GgxAlbedo albedo_wo, GgxAlbedo mean) {
  PrincipledTerms& terms = bsdf.principled;
  float loss = albedo_wo.loss;
  float reflected_loss = 0;
  float transmitted_loss = mean.loss;
  float reflectance = get_schlick_albedo(albedo_wo, terms.f0, terms.specular);
  if (!bsdf.thin) {
    // The lost energy is distributed to each side in proportion to its mean loss times its IOR^2.
    loss = get_glass_loss(terms, tables, bsdf.inside, wo) * table_weight;
    reflected_loss = get_mean_glass_loss(terms, tables, bsdf.inside);
    transmitted_loss = get_mean_glass_loss(terms, tables, !bsdf.inside) * square(bsdf.eta);
    reflectance = ior_to_f0(bsdf.eta);
    bsdf.probabilities.microfacet += bsdf.glass * reflectance;
  }
  terms.glass_multiple_scattering = loss / max(reflected_loss + transmitted_loss, kMinDivisor);
  const float glass_albedo = average(bsdf.transmitted);
  bsdf.probabilities.diffuse += glass_albedo * terms.glass_multiple_scattering * reflected_loss;
  const float diffuse_transmission =
      glass_albedo * terms.glass_multiple_scattering * transmitted_loss;
  bsdf.probabilities.diffuse_transmission += diffuse_transmission;
  terms.glass_diffuse_fraction =
      diffuse_transmission > 0 ? diffuse_transmission / bsdf.probabilities.diffuse_transmission : 0;
  bsdf.probabilities.microfacet += glass_albedo * max(1.0F - loss - reflectance, 0.05F);
}

// Returns the albedo of the lobe that restores the energy loss of the coat and sheen.
TT_FUNC float set_layer_compensation(Bsdf& bsdf, const Material& material, const float* tables,
                                     Vec3 wo, const LayeredInputs& inputs, Vec3 color) {
  PrincipledTerms& terms = bsdf.principled;
  const float scale =
      get_layer_loss_scale(material, terms.coat.weight, max_component(terms.sheen.color));
  terms.layer_loss_location = find_layer_loss_cell(material, inputs);
  const Vec3 albedo = color * (scale * get_layer_loss(bsdf, tables, wo));
  terms.layer_multiple_scattering = albedo / max(get_mean_layer_loss(bsdf, tables), kMinDivisor);
  return average(albedo);
}

// `film_albedo` and `layer_albedo` are those of the film and of set_layer_compensation.
TT_FUNC void set_principled_probabilities(Bsdf& bsdf, Vec3 wo, GgxAlbedo albedo_wo,
                                          float film_albedo, float layer_albedo) {
  PrincipledTerms& terms = bsdf.principled;
  const LobeProbabilities base = bsdf.probabilities;
  // The tables round very small albedos to 0, so those lobes get a minimum probability.
  const float microfacet = base.microfacet +
                           get_schlick_albedo(albedo_wo, average(bsdf.specular), bsdf.grazing) +
                           1e-3F * bsdf.grazing + film_albedo;
  if (bsdf.transmission_weight > 0)
    terms.glass_microfacet_fraction = base.microfacet / max(microfacet, 1e-20F);
  const float sheen = average(terms.sheen.color) * clamp(terms.sheen.albedo, 0.05F, 1.0F);
  const float transmittance = terms.coat.transmittance;
  const bool coat_visible = terms.coat.weight > 0 && dot(wo, terms.coat.normal) > 1e-6F;
  bsdf.probabilities = normalize_lobe_weights(
      {fmaf(base.diffuse + sheen, transmittance, layer_albedo), microfacet * transmittance,
       base.diffuse_transmission * transmittance, coat_visible ? 1.0F - transmittance : 0.0F});
}

// Returns the film's weight for sampling. It has a minimum, since the film may cancel the
// reflection at one angle but not at the others.
TT_FUNC float set_film(PrincipledTerms& terms, const Material& material,
                       const LayeredInputs& inputs, const PrincipledInputs& extra,
                       Vec3 dielectric_f0, GgxAlbedo albedo_wo) {
  terms.film = {.metal_f0 = inputs.color,
                .dielectric_f0 = dielectric_f0,
                .metallic = inputs.metallic,
                .weight = extra.iridescence,
                .ior = clamp(material.iridescence_ior, 1.0F, 100.0F),
                .thickness = extra.film_thickness};
  return extra.iridescence * max(estimate_film_albedo(terms.film, albedo_wo), 0.03F);
}

template <Features F>
TT_FUNC void set_principled(Bsdf& bsdf, const Material& material, const float* tables, Vec3 wo,
                            const LayeredInputs& inputs, const PrincipledInputs& extra) {
  bsdf.microfacet = make_principled_distribution(inputs.roughness, inputs.anisotropy);

  const float untinted = ior_to_f0(max(material.ior, 0.0F));
  const Vec3 reflectance = saturate_color(extra.specular_color * untinted) * inputs.specular;
  bsdf.principled = {
      .sheen = make_sheen(tables, saturate_color(extra.sheen_color), inputs.sheen, wo),
      .coat = {extra.coat_normal, inputs.clearcoat, inputs.coat_roughness, 1.0F},
      .f0 = max_component(reflectance),
      .specular = inputs.specular,
      .glass_specular = min(inputs.specular * max_component(extra.specular_color), 1.0F)};
  PrincipledTerms& terms = bsdf.principled;
  find_table_rows(terms, material, inputs,
                  (F & kFeatureSolidGlassAndAnisotropy) != 0 && has_anisotropic_table(material));
  CoatLayer& coat = terms.coat;
  if (coat.weight > 0) coat.transmittance = get_coat_transmittance(coat, tables, wo);

  const GgxAlbedo albedo_wo = get_ggx_albedo(tables, terms.ggx_row, wo);
  const GgxAlbedo mean = get_mean_ggx_albedo(tables, terms.ggx_row);
  const float film_albedo =
      extra.iridescence > 0 ? set_film(terms, material, inputs, extra, reflectance, albedo_wo) : 0;
  const float dielectric = 1.0F - inputs.metallic;
  const float glass = inputs.transmission > 0 ? dielectric * inputs.transmission : 0.0F;
  set_metal(bsdf, inputs, albedo_wo, mean);
  set_base<F>(bsdf, tables, inputs.color, dielectric - glass, extra, albedo_wo, mean);

  bsdf.glass = bsdf.thin ? 0.0F : glass;
  bsdf.specular = madd(reflectance, dielectric - bsdf.glass, bsdf.specular);
  bsdf.grazing = fmaf(inputs.specular, dielectric - bsdf.glass, bsdf.grazing);
  if (glass > 0) {
    bsdf.transmitted = inputs.color * glass;
    bsdf.transmission_weight = average(bsdf.transmitted);
    bsdf.min_reflection_weight =
        fmaf(0.01F, bsdf.grazing, inputs.metallic * average(inputs.color)) + film_albedo;
    // A film changes the loss of solid glass by up to this fraction of the tabulated one.
    constexpr float kFilmLossError = 0.12F;
    const float table_weight =
        extra.glass_table_weight * (1.0F - kFilmLossError * extra.iridescence);
    set_glass(bsdf, tables, wo, table_weight, albedo_wo, mean);
  }
  float layer_albedo = 0;
  if ((F & kFeatureCoatSheenAndThinGlass) != 0 && material.layer_loss_table != kInvalidIndex) {
    const Vec3 color = mix(inputs.color, extra.diffuse_transmission_color,
                           extra.diffuse_transmission * (dielectric - glass));
    layer_albedo = set_layer_compensation(bsdf, material, tables, wo, inputs,
                                          color * extra.glass_table_weight);
  }
  set_principled_probabilities(bsdf, wo, albedo_wo, film_albedo, layer_albedo);
}

// Applies sheen and the coat to `result`, the value of all lobes below them.
TT_FUNC BsdfValue add_layers(const Bsdf& bsdf, const float* tables, Vec3 wo, Vec3 wi, Vec3 half,
                             BsdfValue result) {
  const PrincipledTerms& terms = bsdf.principled;
  if (max_component(terms.sheen.color) > 0) {
    result.value = add_sheen(terms.sheen, tables, wo, wi, half, result.value);
  }
  if (terms.coat.weight > 0) result.value *= get_coat_attenuation(terms.coat, tables, wi);
  if (wi.z > 0 && max_component(terms.layer_multiple_scattering) > 0) {
    const float loss = get_layer_loss(bsdf, tables, wi);
    result.value = madd(terms.layer_multiple_scattering, loss * wi.z * kInvPi, result.value);
  }
  if (bsdf.probabilities.coat > 0) {
    const BsdfValue coat = evaluate_coat(terms.coat, wo, wi, half);
    result = {result.value + coat.value, fmaf(bsdf.probabilities.coat, coat.pdf, result.pdf)};
  }
  return result;
}

// Adds the other lobes to the microfacet lobe's `result`.
template <Features F>
TT_FUNC BsdfValue add_principled_lobes(const Bsdf& bsdf, const float* tables, Vec3 wo, Vec3 wi,
                                       Vec3 half, BsdfValue result) {
  const PrincipledTerms& terms = bsdf.principled;
  const bool reflected = wi.z > 0;
  const float lambert = fabsf(wi.z) * kInvPi;
  const GgxAlbedo albedo_wi = get_ggx_albedo(tables, terms.ggx_row, wi);
  if (reflected) {
    result.value = madd(terms.metal_multiple_scattering, albedo_wi.loss * lambert, result.value);
  }
  if (terms.glass_multiple_scattering > 0) {
    const float loss = bsdf.thin ? (reflected ? 0.0F : albedo_wi.loss)
                                 : get_glass_loss(terms, tables, bsdf.inside == reflected, wi);
    result.value =
        madd(bsdf.transmitted, terms.glass_multiple_scattering * loss * lambert, result.value);
  }
  if (reflected || (F & kFeatureIridescenceAndTranslucency) != 0) {
    result.value = madd(reflected ? bsdf.diffuse : terms.diffuse_transmitted,
                        get_specular_transmittance<F>(terms, albedo_wi) * lambert, result.value);
  }
  if constexpr ((F & kFeatureCoatSheenAndThinGlass) == 0) return result;
  return add_layers(bsdf, tables, wo, wi, half, result);
}

}  // namespace tiletrace
