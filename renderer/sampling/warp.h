// Warps from the unit square to other domains, and their pdfs.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

// Shirley and Chiu's concentric mapping, which preserves stratification.
TT_GENERIC Vector2<Real> sample_disk(Vector2<Real> u) {
  const Real a = fmaf(2.0F, u.x, -1.0F);
  const Real b = fmaf(2.0F, u.y, -1.0F);
  const Bool<Real> is_x_dominant = fabsf(a) > fabsf(b);
  const Real radius = select(is_x_dominant, a, b);
  const Real angle =
      select<Real>(radius == 0, 0, (kPi / 4) * (select(is_x_dominant, b, a) / radius));
  const Vector2<Real> point = cos_sin(angle) * radius;
  return select(is_x_dominant, point, {point.y, point.x});
}

TT_GENERIC Vector3<Real> sample_cosine_hemisphere(Vector2<Real> u) {
  const Vector2<Real> p = sample_disk(u);
  return {p.x, p.y, sqrtf(max(fmaf(-p.x, p.x, fmaf(-p.y, p.y, 1.0F)), 1e-12F))};
}

TT_FUNC float cosine_hemisphere_pdf(float cos_theta) { return max(cos_theta, 0.0F) * kInvPi; }

TT_GENERIC Vector2<Real> sample_circle(Real u) { return cos_sin(fmaf(2 * kPi, u, -kPi)); }

// Uniform over the cap around +z of the given height, 1 - cos(half angle); 2 is the whole sphere.
TT_GENERIC Vector3<Real> sample_spherical_cap(Vector2<Real> u, NonDeduced<Real> height) {
  const Real one_minus_cos = u.x * height;
  const Vector2<Real> xy = sample_circle(u.y) * safe_sqrt(one_minus_cos * (2.0F - one_minus_cos));
  return {xy.x, xy.y, 1.0F - one_minus_cos};
}

TT_GENERIC Real spherical_cap_pdf(Real height) { return 1.0F / (2 * kPi * height); }

// Barycentric coordinates, uniform over a triangle's area (Heitz 2019).
TT_GENERIC Vector2<Real> sample_triangle(Vector2<Real> u) {
  const Real half = 0.5F * min(u.x, u.y);
  return {u.x - half, u.y - half};
}

// Returns true with the given probability, and remaps `u` to [0, 1) for reuse.
TT_GENERIC Bool<Real> sample_bernoulli(Real probability, Real& u) {
  const Bool<Real> result = u < probability;
  u = min(select(result, u, u - probability) / select(result, probability, 1.0F - probability),
          kOneMinusEpsilon);
  return result;
}

}  // namespace tiletrace
