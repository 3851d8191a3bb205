// Fresnel terms of a smooth interface. Cosines are non-negative, and `eta` is the IOR of the
// transmitted side divided by that of the incident side.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

struct Refraction {
  float reflectance;
  float cos_refracted;  // 0 under total internal reflection
};

TT_FUNC Refraction fresnel_dielectric(float cosine, float eta) {
  const float eta_squared = eta * eta;
  // eta times the refracted cosine.
  const float root = safe_sqrt(fmaf(cosine, cosine, eta_squared - 1.0F));
  if (root == 0) return {1.0F, 0.0F};
  const float r_perpendicular = (cosine - root) / (cosine + root);
  const float r_parallel = fmaf(eta_squared, cosine, -root) / fmaf(eta_squared, cosine, root);
  return {0.5F * fmaf(r_perpendicular, r_perpendicular, r_parallel * r_parallel), root / eta};
}

// For the complex IOR eta + ik.
TT_FUNC float fresnel_conductor(float cosine, float eta, float k) {
  const float cos_squared = cosine * cosine;
  const float sin_squared = 1.0F - cos_squared;
  // (IOR * refracted cosine)^2 = real + i * imaginary.
  const float real = fmaf(eta, eta, fmaf(-k, k, -sin_squared));
  const float imaginary = 2 * eta * k;
  const float modulus = sqrtf(fmaf(real, real, imaginary * imaginary));
  const float cross_term = cosine * safe_sqrt(2 * (modulus + real));
  const float s_term = modulus + cos_squared;
  const float p_term = fmaf(modulus, cos_squared, sin_squared * sin_squared);
  // The mean of both polarizations, over a common denominator.
  const float denominator = (s_term + cross_term) * fmaf(cross_term, sin_squared, p_term);
  return denominator > 1e-30F ? max(s_term - cross_term, 0.0F) * p_term / denominator : 1.0F;
}

TT_FUNC Vec3 fresnel_conductor(float cosine, Vec3 eta, Vec3 k) {
  return {fresnel_conductor(cosine, eta.x, k.x), fresnel_conductor(cosine, eta.y, k.y),
          fresnel_conductor(cosine, eta.z, k.z)};
}

// Schlick's interpolation weight from normal to grazing reflectance.
TT_FUNC float schlick_weight(float cosine) {
  const float complement = saturate(1.0F - cosine);
  return square(square(complement)) * complement;
}

// The cosine-weighted mean of schlick_weight.
constexpr float kMeanSchlickWeight = 1.0F / 21;

TT_FUNC float ior_to_f0(float eta) { return square((eta - 1.0F) / (eta + 1.0F)); }

// The mirror image of `w` about the unit vector `normal`.
TT_FUNC Vec3 reflect(Vec3 w, Vec3 normal) { return madd(normal, 2 * dot(w, normal), -w); }

TT_FUNC Vec3 refract(Vec3 w, Vec3 normal, float eta, float cos_refracted) {
  return normalize(madd(normal, fmaf(-eta, cos_refracted, dot(w, normal)), -w));
}

}  // namespace tiletrace
