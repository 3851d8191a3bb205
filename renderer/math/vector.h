// Small vectors. Vec3 also represents a linear RGB color.
#pragma once

#include "renderer/math/scalar.h"

namespace tiletrace {

template <class Real>
struct alignas(2 * sizeof(Real)) Vector2 {
  Real x, y;
  bool operator==(const Vector2&) const = default;

  friend TT_FUNC Vector2 operator+(Vector2 a, Vector2 b) { return {a.x + b.x, a.y + b.y}; }
  friend TT_FUNC Vector2 operator-(Vector2 a, Vector2 b) { return {a.x - b.x, a.y - b.y}; }
  friend TT_FUNC Vector2 operator*(Vector2 a, Real s) { return {a.x * s, a.y * s}; }
};

template <class Real>
struct Vector3 {
  Real x, y, z;
  TT_FUNC Real operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
  bool operator==(const Vector3&) const = default;

  using V = Vector3;
  friend TT_FUNC V operator-(V a) { return {-a.x, -a.y, -a.z}; }
  friend TT_FUNC V operator+(V a, V b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend TT_FUNC V operator-(V a, V b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend TT_FUNC V operator*(V a, V b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend TT_FUNC V operator/(V a, V b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
  friend TT_FUNC V operator*(V a, Real s) { return {a.x * s, a.y * s, a.z * s}; }
  friend TT_FUNC V operator*(Real s, V a) { return a * s; }
  friend TT_FUNC V operator/(V a, Real s) { return a * (1.0F / s); }
  friend TT_FUNC V& operator+=(V& a, V b) { return a = a + b; }
  friend TT_FUNC V& operator*=(V& a, V b) { return a = a * b; }
  friend TT_FUNC V& operator*=(V& a, Real s) { return a = a * s; }
};

template <class Real>
struct alignas(4 * sizeof(Real)) Vector4 {
  Real x, y, z, w;
  bool operator==(const Vector4&) const = default;

  using V = Vector4;
  friend TT_FUNC V operator+(V a, V b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
  friend TT_FUNC V operator*(V a, Real s) { return {a.x * s, a.y * s, a.z * s, a.w * s}; }
};

using Vec2 = Vector2<float>;
using Vec3 = Vector3<float>;
using Vec4 = Vector4<float>;

TT_GENERIC Vector3<Real> splat(NonDeduced<Real> s) { return {s, s, s}; }
TT_GENERIC Vector3<Real> xyz(Vector4<Real> v) { return {v.x, v.y, v.z}; }
TT_GENERIC Vector4<Real> with_w(Vector3<Real> v, NonDeduced<Real> w) { return {v.x, v.y, v.z, w}; }

// Copies `v` to every lane, unless it is in lanes already.
template <Number Real = float, class Source = float>
TT_FUNC Vector3<Real> broadcast(Vector3<Source> v) {
  return {v.x, v.y, v.z};
}

// a * s + b, fused.
TT_GENERIC Vector3<Real> madd(Vector3<Real> a, NonDeduced<Real> s, Vector3<Real> b) {
  return {fmaf(a.x, s, b.x), fmaf(a.y, s, b.y), fmaf(a.z, s, b.z)};
}

TT_GENERIC Real dot(Vector3<Real> a, Vector3<Real> b) {
  return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

// Accurate for nearly parallel vectors, such as the edges of a sliver triangle.
TT_GENERIC Vector3<Real> cross(Vector3<Real> a, Vector3<Real> b) {
  return {difference_of_products(a.y, b.z, a.z, b.y), difference_of_products(a.z, b.x, a.x, b.z),
          difference_of_products(a.x, b.y, a.y, b.x)};
}

TT_GENERIC Real length_squared(Vector3<Real> a) { return dot(a, a); }
TT_GENERIC Real length(Vector3<Real> a) { return sqrtf(dot(a, a)); }
TT_GENERIC Vector3<Real> normalize(Vector3<Real> a) { return a * inverse_sqrt(dot(a, a)); }
TT_GENERIC Vector3<Real> abs(Vector3<Real> a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }

TT_GENERIC Vector3<Real> min(Vector3<Real> a, Vector3<Real> b) {
  return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}

TT_GENERIC Vector3<Real> max(Vector3<Real> a, Vector3<Real> b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}

TT_GENERIC Real max_component(Vector3<Real> a) { return max(a.x, max(a.y, a.z)); }
TT_GENERIC Real min_component(Vector3<Real> a) { return min(a.x, min(a.y, a.z)); }
TT_GENERIC Real average(Vector3<Real> a) { return (a.x + a.y + a.z) * (1.0F / 3.0F); }

TT_GENERIC Vector3<Real> mix(Vector3<Real> a, Vector3<Real> b, NonDeduced<Real> t) {
  return madd(b - a, t, a);
}

TT_FUNC float luminance(Vec3 rgb) { return dot(rgb, {0.212671F, 0.715160F, 0.072169F}); }

TT_GENERIC Bool<Real> is_finite(Vector3<Real> a) {
  return fabsf(a.x) + fabsf(a.y) + fabsf(a.z) < INFINITY;
}

// Normalizes a vector of any magnitude. Returns `fallback` if it is zero or not finite.
TT_GENERIC Vector3<Real> normalize_or(Vector3<Real> a, Vector3<Real> fallback) {
  const Real l1_norm = fabsf(a.x) + fabsf(a.y) + fabsf(a.z);
  return select(l1_norm > 1e-36F && l1_norm < 1e36F, normalize(a / l1_norm), fallback);
}

// Returns (cos, sin) of an angle in [-pi, pi]. The C library is slower and has no SIMD version.
TT_GENERIC Vector2<Real> cos_sin(Real angle) {
#ifdef __CUDA_ARCH__
  return {cosf(angle), sinf(angle)};
#else
  const Real quadrant = floorf(fmaf(angle, 2 * kInvPi, 0.5F));
  const Real reduced = fmaf(quadrant, 4.371139e-8F, fmaf(quadrant, -kPi / 2, angle));
  const Real q = reduced * reduced;
  const auto polynomial = [q](float a, float b, float c, float d) {
    return fmaf(fmaf(fmaf(fmaf(d, q, c), q, b), q, a), q, 1.0F);
  };
  const Real x = polynomial(-1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320);
  const Real y = polynomial(-1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880) * reduced;
  const Vector2<Real> rotor{1.0F - fabsf(quadrant), quadrant * (2.0F - fabsf(quadrant))};
  return {fmaf(x, rotor.x, -y * rotor.y), fmaf(y, rotor.x, x * rotor.y)};
#endif
}

}  // namespace tiletrace
