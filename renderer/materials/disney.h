// Burley's 2015 material, with the values of Mitsuba's "principled". It does not conserve energy.
#pragma once

#include "renderer/materials/clearcoat.h"

namespace tiletrace {

// Schlick's approximation uses the angle in the medium with the lower IOR.
TT_FUNC float get_disney_schlick_weight(float cosine, Refraction refraction, float eta) {
  return schlick_weight(eta > 1 ? cosine : refraction.cos_refracted);
}

// Sets the lobes that exist only on the front side. The inside has only the glass lobe.
TT_FUNC void set_disney_front(Bsdf& bsdf, const LayeredInputs& inputs, float sheen_tint) {
  const float dielectric = 1.0F - inputs.metallic;
  const float color_luminance = luminance(inputs.color);
  const Vec3 tint = color_luminance > 1e-20F ? inputs.color / color_luminance : splat(1);
  const float tinted = dielectric * inputs.specular;
  bsdf.diffuse = inputs.color * (dielectric * (1.0F - inputs.transmission));
  bsdf.specular = madd(tint, tinted * ior_to_f0(bsdf.eta), inputs.color * inputs.metallic);
  bsdf.grazing = inputs.metallic + tinted;
  bsdf.glass = dielectric - tinted;
  bsdf.disney.sheen = mix(splat(1), tint, sheen_tint) * (inputs.sheen * dielectric);
  bsdf.disney.coat = 0.25F * inputs.clearcoat;
}

TT_FUNC void set_disney(Bsdf& bsdf, Vec3 wo, const LayeredInputs& inputs, float sheen_tint,
                        float flatness) {
  const float aspect = sqrtf(fmaf(-0.9F, inputs.anisotropy, 1.0F));
  const float alpha = square(inputs.roughness);
  bsdf.microfacet = {max(alpha / aspect, kMinLayeredAlpha), max(alpha * aspect, kMinLayeredAlpha),
                     false};
  bsdf.disney = {.roughness = inputs.roughness,
                 .flatness = flatness,
                 .coat_alpha = mix(0.1F, 0.001F, inputs.coat_roughness)};
  bsdf.glass = (1.0F - inputs.metallic) * inputs.transmission;
  bsdf.transmitted =
      Vec3{sqrtf(inputs.color.x), sqrtf(inputs.color.y), sqrtf(inputs.color.z)} * bsdf.glass;
  if (!bsdf.inside) set_disney_front(bsdf, inputs, sheen_tint);

  // On a rough surface, the mean cosine to visible microfacets exceeds wo.z at grazing angles.
  const float weight = schlick_weight(max(wo.z, 0.5F * inputs.roughness));
  const float schlick = mix(average(bsdf.specular), bsdf.grazing, max(weight, 0.01F));
  const float fresnel = mix(ior_to_f0(bsdf.eta), 1.0F, max(weight, 0.01F));
  bsdf.transmission_weight = average(bsdf.transmitted);
  bsdf.min_reflection_weight = min(schlick, 1.0F);
  bsdf.probabilities = normalize_lobe_weights(
      {.diffuse = fmaf(0.1F, average(bsdf.disney.sheen), average(bsdf.diffuse)),
       .microfacet = schlick + fmaf(bsdf.glass, fresnel, bsdf.transmission_weight),
       .coat = bsdf.disney.coat * (4 * kCoatReflectance)});
}

// The clear coat's NDF is Berry's distribution, GTR1.
TT_FUNC float evaluate_gtr1(float alpha, Vec3 normal) {
  const float denominator = length_squared({normal.x, normal.y, alpha * normal.z});
  return fmaf(alpha, alpha, -1.0F) / (2 * kPi * logf(alpha) * denominator);
}

TT_FUNC Vec3 sample_gtr1_normal(float alpha, Vec2 u) {
  const float alpha_squared = alpha * alpha;
  const float denominator = exp2f(u.x * log2f(alpha_squared));
  const float sin_squared = saturate((denominator - alpha_squared) / (1.0F - alpha_squared));
  const float one_minus_cos = sin_squared / (1.0F + sqrtf(1.0F - sin_squared));
  return sample_spherical_cap({one_minus_cos, u.y}, 1.0F);
}

// The diffuse lobe relative to Lambertian: retro-reflection, blended with the subsurface
// approximation by `flatness`.
TT_FUNC float evaluate_disney_diffuse(const DisneyTerms& terms, float cos_out, float cos_in,
                                      float cos_half) {
  const float weight_out = schlick_weight(cos_out);
  const float weight_in = schlick_weight(cos_in);
  const float retro = terms.roughness * square(cos_half);
  const float base_diffuse = fmaf(-0.5F, weight_out, 1.0F) * fmaf(-0.5F, weight_in, 1.0F);
  const float retro_reflection =
      2 * retro * fmaf(weight_out * weight_in, fmaf(2.0F, retro, -1.0F), weight_out + weight_in);
  const float subsurface_fresnel = mix(1.0F, retro, weight_out) * mix(1.0F, retro, weight_in);
  const float subsurface = 1.25F * fmaf(subsurface_fresnel, 1.0F / (cos_out + cos_in) - 0.5F, 0.5F);
  return mix(base_diffuse + retro_reflection, subsurface, terms.flatness);
}

// Adds the diffuse, sheen and coat lobes to the microfacet lobe's `result`.
TT_FUNC BsdfValue add_disney_lobes(const Bsdf& bsdf, Vec3 wo, Vec3 wi, Vec3 half,
                                   BsdfValue result) {
  if (wi.z < 0) return result;
  const DisneyTerms& terms = bsdf.disney;
  const float cos_half = max(dot(wo, half), 1e-7F);
  const float diffuse_factor = evaluate_disney_diffuse(terms, wo.z, wi.z, cos_half);
  result.value = madd(bsdf.diffuse, diffuse_factor * wi.z * kInvPi, result.value);
  result.value = madd(terms.sheen, schlick_weight(cos_half) * wi.z, result.value);
  if (terms.coat > 0) {
    const float weight =
        get_disney_schlick_weight(cos_half, fresnel_dielectric(cos_half, bsdf.eta), bsdf.eta);
    const float ndf = evaluate_gtr1(terms.coat_alpha, half);
    result.value += splat(terms.coat * mix(kCoatReflectance, 1.0F, weight) * ndf *
                          evaluate_smith_g2(make_ggx(0.25F), wo, wi, false) * wi.z);
    result.pdf = fmaf(bsdf.probabilities.coat, ndf * half.z / (4 * cos_half), result.pdf);
  }
  return result;
}

}  // namespace tiletrace
