// KHR_materials_iridescence: the Fresnel term of a thin film over a base, as Belcour and Barla
// (2017) integrate it over the spectrum, with the approximations of the glTF specification.
#pragma once

#include "renderer/materials/ggx_albedo.h"
#include "renderer/materials/lobes.h"

namespace tiletrace {

// The linear sRGB response to interference fringes with an optical path difference in nanometers.
// It is the Fourier transform of four Gaussians in wavenumber, fitted by least squares to that of
// the sRGB color matching functions. Each channel is 1 at a path difference of 0.
TT_FUNC Vec3 evaluate_spectral_sensitivity(float path_difference) {
  const float phase = 2 * kPi * path_difference;
  const auto transform_gaussian = [phase](float wavenumber, float width) {
    return cosf(wavenumber * phase) * expf(-square(width * phase));
  };
  return Vec3{1.50355F, -0.37659F, 0.00542F} * transform_gaussian(1.65164e-3F, 0.55488e-4F) +
         Vec3{0.59111F, 0.55526F, -0.18651F} * transform_gaussian(1.79084e-3F, 0.76198e-4F) +
         Vec3{-1.19878F, 0.95666F, 0.04533F} * transform_gaussian(1.83945e-3F, 1.00596e-4F) +
         Vec3{0.10412F, -0.13534F, 1.13577F} * transform_gaussian(2.21685e-3F, 0.76742e-4F);
}

// The reflectance of the film over a base whose F0 in air is `base_f0`. `cosine` is that in air.
TT_FUNC Vec3 evaluate_film_fresnel(const FilmLayer& film, Vec3 base_f0, float cosine) {
  const float cos_film = safe_sqrt(1.0F - (1.0F - square(cosine)) / square(film.ior));
  const float top_reflectance = mix(ior_to_f0(film.ior), 1.0F, schlick_weight(cosine));
  const float top_transmittance = 1.0F - top_reflectance;
  const float path_difference = 2 * film.ior * film.thickness * cos_film;
  const Vec3 first_order = evaluate_spectral_sensitivity(path_difference);
  const Vec3 second_order = evaluate_spectral_sensitivity(2 * path_difference);
  const auto evaluate_channel = [&](float f0, float first, float second) {
    const float root = sqrtf(min(f0, 0.9999F));
    const float relative_ior = (1.0F + root) / ((1.0F - root) * film.ior);
    const float base_reflectance = mix(ior_to_f0(relative_ior), 1.0F, schlick_weight(cos_film));
    const float round_trip = min(top_reflectance * base_reflectance, 0.9999F);
    const float incoherent = square(top_transmittance) * base_reflectance / (1.0F - round_trip);
    // Reflection at a base with a higher IOR than the film's shifts the phase by pi.
    const float amplitude = copysignf(sqrtf(round_trip), 1.0F - relative_ior);
    const float fringes = 2 * amplitude * fmaf(amplitude, second, first);
    return saturate(fmaf(incoherent - top_transmittance, fringes, top_reflectance + incoherent));
  };
  return {evaluate_channel(base_f0.x, first_order.x, second_order.x),
          evaluate_channel(base_f0.y, first_order.y, second_order.y),
          evaluate_channel(base_f0.z, first_order.z, second_order.z)};
}

// As in glTF, the layers below the film receive the complement of its maximum channel.
TT_FUNC float get_max_film_reflectance(const FilmLayer& film, float cosine) {
  return max_component(evaluate_film_fresnel(film, film.dielectric_f0, cosine));
}

// The directional albedo of the dielectric's film, from its reflectance at the microfacet cosine
// whose Schlick weight is the lobe's mean.
TT_FUNC float estimate_film_albedo(const FilmLayer& film, GgxAlbedo albedo) {
  const float unshadowed = max(1.0F - albedo.loss, 1e-6F);
  const float mean_weight = clamp(albedo.grazing / unshadowed, 1e-20F, 1.0F);
  // The estimate is less accurate on a rough surface. This margin keeps the base from adding
  // energy.
  const float margin = 0.15F * albedo.loss;
  return (unshadowed + margin) *
         get_max_film_reflectance(film, 1.0F - exp2f(0.2F * log2f(mean_weight)));
}

// Applies the film to `uncoated`, a microfacet's reflectance or transmittance. `refraction` is that
// of the dielectric interface at `cosine`.
TT_FUNC Vec3 apply_film(const Bsdf& bsdf, Vec3 uncoated, float cosine, Refraction refraction,
                        bool transmitted) {
  const FilmLayer& film = bsdf.principled.film;
  const bool totally_reflected = !bsdf.thin && refraction.reflectance >= 1;
  const float cos_outside = bsdf.inside ? refraction.cos_refracted : cosine;
  Vec3 reflectance{0, 0, 0};
  // The components are metal, the dielectric except for solid glass, and glass. Transmission needs
  // only the last.
#ifdef __CUDA_ARCH__
#pragma unroll 1  // inlines the Fresnel term once
#endif
  for (uint32_t component = transmitted ? 2 : 0; component < 3; ++component) {
    const bool is_metal = component == 0;
    const bool is_glass = component == 2;
    const float opaque_weight = is_metal ? film.metallic : 1.0F - film.metallic - bsdf.glass;
    const float weight = transmitted ? 1.0F : (is_glass ? bsdf.glass : opaque_weight);
    if (weight <= 0) continue;
    const Vec3 fresnel = evaluate_film_fresnel(film, is_metal ? film.metal_f0 : film.dielectric_f0,
                                               is_glass ? cos_outside : cosine);
    reflectance = madd(is_glass && totally_reflected ? splat(1) : fresnel, weight, reflectance);
  }
  const Vec3 transmittance = bsdf.transmitted * (1.0F - max_component(reflectance));
  return mix(uncoated, transmitted ? transmittance : reflectance, film.weight);
}

}  // namespace tiletrace
