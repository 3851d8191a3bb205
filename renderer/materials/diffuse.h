// Lambertian reflection.
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

TT_GENERIC Real get_diffuse_probability(Vector3<Real> color) {
  return select<Real>(max_component(color) > 0, 1, 0);
}

TT_FUNC void set_diffuse(Bsdf& bsdf, Vec3 color) {
  bsdf.diffuse = color;
  bsdf.probabilities.diffuse = get_diffuse_probability(color);
}

// Fast paths for surfaces that have only a diffuse lobe.

TT_GENERIC BsdfValueOf<Real> evaluate_diffuse(Vector3<Real> color, Vector3<Real> wo,
                                              Vector3<Real> wi) {
  const Real cosine = flip_to_wo_side(wo, wi).z;
  const Real lambert = select(cosine > kMinCosTheta, cosine * kInvPi, 0);
  return {color * lambert, get_diffuse_probability(color) * lambert};
}

TT_GENERIC BsdfSampleOf<Real> sample_diffuse(Vector3<Real> color, Vector3<Real> wo,
                                             Vector2<Real> u) {
  const Vector3<Real> wi = sample_cosine_hemisphere(u);
  return {flip_to_wo_side(wo, wi), color, get_diffuse_probability(color) * wi.z * kInvPi, false};
}

}  // namespace tiletrace
