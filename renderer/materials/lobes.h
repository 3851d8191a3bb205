// A BSDF as the lobes that all material kinds share: diffuse reflection and transmission,
// microfacet reflection and transmission, and a clear coat.
//
// All directions are flipped so that wo.z > 0.
#pragma once

#include "renderer/materials/anisotropic_table.h"
#include "renderer/materials/fresnel.h"
#include "renderer/materials/microfacet.h"

namespace tiletrace {

struct ConductorTerms {
  Vec3 eta;
  Vec3 k;
};

struct PlasticTerms {
  TableRow row;
};

struct DisneyTerms {
  Vec3 sheen;
  float roughness;
  float flatness;
  float coat;
  float coat_alpha;
};

struct SheenLayer {
  Vec3 color;
  float roughness;
  float albedo;  // of white sheen, for wo
};

struct CoatLayer {
  Vec3 normal;
  float weight;
  float roughness;
  float transmittance;  // to the layers below, for wo
};

struct FilmLayer {
  Vec3 metal_f0;
  Vec3 dielectric_f0;
  float metallic;
  float weight;
  float ior;
  float thickness;  // nanometers
};

// The offset of a cell of a layer loss table, and the weights of the next cell along each axis.
struct LayerLossLocation {
  uint32_t start;
  Vec3 blend;
};

struct PrincipledTerms {
  SheenLayer sheen;
  CoatLayer coat;
  Vec3 metal_multiple_scattering;  // scales the multiple-scattering lobe
  float glass_multiple_scattering;
  float f0;              // F0 of the dielectric's maximum channel
  float specular;        // F90 of the dielectric
  float glass_specular;  // scales the Fresnel term of solid glass
  MicrofacetTableRow ggx_row;
  MicrofacetTableRow glass_row;
  Vec3 layer_multiple_scattering;  // scales the lobe of layer_loss.h
  LayerLossLocation layer_loss_location;
  FilmLayer film;
  Vec3 diffuse_transmitted;  // the counterpart of Bsdf::diffuse on the opposite side
  // The fractions of the microfacet and diffuse_transmission probabilities that are due to glass.
  float glass_microfacet_fraction;
  float glass_diffuse_fraction;
};

// Lobe selection probabilities. They sum to 1, or to 0 on a black surface.
struct LobeProbabilities {
  float diffuse;
  float microfacet;
  float diffuse_transmission;
  float coat;
};

struct Bsdf {
  MaterialKind kind;
  bool delta;   // the microfacet lobe is perfectly specular
  bool thin;    // transmission does not refract
  bool inside;  // wo is inside a refractive material
  MicrofacetDistribution microfacet;
  float cap;  // see get_reflection_cap
  float eta;  // IOR of the opposite side divided by that of wo's side
  LobeProbabilities probabilities;

  Vec3 diffuse;  // includes all factors that depend only on wo
  Vec3 specular;
  Vec3 transmitted;
  Vec3 albedo;  // for the albedo pass and the denoiser

  // Layered kinds reflect mix(specular, grazing, schlick_weight) + glass * fresnel_dielectric.
  float grazing;
  float glass;

  // See get_transmission_probability.
  float transmission_weight;
  float min_reflection_weight;

  // A union, so that GPU lanes with different material kinds share registers.
  union {
    PrincipledTerms principled;
    DisneyTerms disney;
    ConductorTerms conductor;
    PlasticTerms plastic;
  };
};

// f * |cos wi|, and the solid-angle pdf of wi in sample_bsdf.
template <class Real>
struct BsdfValueOf {
  Vector3<Real> value;
  Real pdf;
};
using BsdfValue = BsdfValueOf<float>;

template <class Real>
struct BsdfSampleOf {
  Vector3<Real> direction;
  Vector3<Real> weight;  // f * |cos| / pdf, for radiance
  Real pdf;              // 0 if there is no sample; a probability if `delta`
  Bool<Real> delta;
};
using BsdfSample = BsdfSampleOf<float>;

// Directions with a smaller cosine contribute nothing.
constexpr float kMinCosTheta = 1e-7F;

// The inputs that Principled and Disney have in common, each within [0, 1].
struct LayeredInputs {
  Vec3 color;
  float roughness;
  float anisotropy;
  float metallic;
  float transmission;
  float clearcoat;
  float specular;        // Disney: specular_tint
  float coat_roughness;  // Disney: clearcoat_gloss
  float sheen;           // Principled: sheen_roughness
};

// Both functions also map NaN to 0.
TT_FUNC Vec3 clamp_color(Vec3 color) { return min(max(color, splat(0)), splat(1e4F)); }
TT_FUNC Vec3 saturate_color(Vec3 color) { return min(max(color, splat(0)), splat(1)); }

// With an IOR of 1, all microfacets refract into the same direction, so the pdf is a delta.
TT_FUNC float clamp_ior(float ior) {
  return fabsf(ior - 1.0F) < 1e-3F ? 1.001F : clamp(ior, 0.01F, 100.0F);
}

// Selects each lobe in proportion to its weight, which is an albedo estimate.
TT_FUNC LobeProbabilities normalize_lobe_weights(LobeProbabilities weights) {
  const float total =
      weights.diffuse + weights.microfacet + weights.diffuse_transmission + weights.coat;
  const float scale = total > 1e-20F ? 1.0F / total : 0.0F;
  return {weights.diffuse * scale, weights.microfacet * scale, weights.diffuse_transmission * scale,
          weights.coat * scale};
}

// The probability of sampling transmission at a microfacet with this dielectric reflectance.
TT_FUNC float get_transmission_probability(const Bsdf& bsdf, float reflectance) {
  const float weight = bsdf.transmission_weight * (1.0F - reflectance);
  return weight > 0 ? weight / (weight + mix(reflectance, 1.0F, bsdf.min_reflection_weight)) : 0.0F;
}

TT_GENERIC Vector3<Real> flip_z(Vector3<Real> w) { return {w.x, w.y, -w.z}; }

// Converts `w` between the shading frame and the frame in which wo.z > 0.
TT_GENERIC Vector3<Real> flip_to_wo_side(Vector3<Real> wo, Vector3<Real> w) {
  return {w.x, w.y, select(wo.z < 0, -w.z, w.z)};
}

}  // namespace tiletrace
