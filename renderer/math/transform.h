// Affine transforms and orthonormal frames.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

// A 3x4 matrix, stored by column.
template <class Real>
struct alignas(4 * sizeof(Real)) TransformOf {
  Vector3<Real> x{1, 0, 0};
  Vector3<Real> y{0, 1, 0};
  Vector3<Real> z{0, 0, 1};
  Vector3<Real> origin{0, 0, 0};
  bool operator==(const TransformOf&) const = default;
};
using Transform = TransformOf<float>;

template <Number Real = float, class Entry = float>
TT_FUNC Vector3<Real> transform_vector(const TransformOf<Entry>& t, Vector3<Real> v) {
  return madd(broadcast<Real>(t.x), v.x,
              madd(broadcast<Real>(t.y), v.y, broadcast<Real>(t.z) * v.z));
}

template <Number Real = float, class Entry = float>
TT_FUNC Vector3<Real> transform_point(const TransformOf<Entry>& t, Vector3<Real> p) {
  return transform_vector(t, p) + broadcast<Real>(t.origin);
}

// Multiplies by the transpose: inverts a rotation, or transforms a normal if `t` is an inverse.
TT_GENERIC Vector3<Real> transform_transposed(const TransformOf<Real>& t, Vector3<Real> v) {
  return {dot(t.x, v), dot(t.y, v), dot(t.z, v)};
}

// Applies `b` first.
TT_FUNC Transform operator*(const Transform& a, const Transform& b) {
  return {transform_vector(a, b.x), transform_vector(a, b.y), transform_vector(a, b.z),
          transform_point(a, b.origin)};
}

TT_FUNC float determinant(const Transform& t) { return dot(t.x, cross(t.y, t.z)); }

TT_FUNC Transform inverse(const Transform& t) {
  const float scale = 1.0F / determinant(t);
  const Vec3 a = cross(t.y, t.z) * scale;
  const Vec3 b = cross(t.z, t.x) * scale;
  const Vec3 c = cross(t.x, t.y) * scale;
  return {{a.x, b.x, c.x},
          {a.y, b.y, c.y},
          {a.z, b.z, c.z},
          {-dot(a, t.origin), -dot(b, t.origin), -dot(c, t.origin)}};
}

TT_FUNC Transform make_translation(Vec3 offset) {
  return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, offset};
}
TT_FUNC Transform make_scaling(Vec3 s) {
  return {{s.x, 0, 0}, {0, s.y, 0}, {0, 0, s.z}, {0, 0, 0}};
}

// Counter-clockwise by `angle` radians about the unit vector `axis`.
TT_FUNC Transform make_rotation(Vec3 axis, float angle) {
  const float c = cosf(angle);
  const float s = sinf(angle);
  const auto rotate = [&](Vec3 v) {
    return v * c + cross(axis, v) * s + axis * (dot(axis, v) * (1 - c));
  };
  return {rotate({1, 0, 0}), rotate({0, 1, 0}), rotate({0, 0, 1}), {0, 0, 0}};
}

// A camera's pose in OpenGL's convention: it looks along -z, with +x right and +y up.
TT_FUNC Transform look_at(Vec3 eye, Vec3 target, Vec3 up) {
  const Vec3 back = normalize(eye - target);
  const Vec3 right = normalize(cross(up, back));
  return {right, cross(back, right), back, eye};
}

template <class Real>
struct FrameOf {
  Vector3<Real> tangent, bitangent, normal;
};
using Frame = FrameOf<float>;

// Duff et al. 2017, "Building an Orthonormal Basis, Revisited".
TT_GENERIC FrameOf<Real> make_orthonormal_frame(Vector3<Real> n) {
  const Real sign = copysignf(1.0F, n.z);
  const Real a = -1.0F / (sign + n.z);
  const Real b = n.x * n.y * a;
  return {{fmaf(sign * n.x, n.x * a, 1.0F), sign * b, -sign * n.x},
          {b, fmaf(n.y, n.y * a, sign), -n.y},
          n};
}

TT_GENERIC Vector3<Real> to_local(const FrameOf<Real>& f, Vector3<Real> v) {
  return {dot(v, f.tangent), dot(v, f.bitangent), dot(v, f.normal)};
}

TT_GENERIC Vector3<Real> to_world(const FrameOf<Real>& f, Vector3<Real> v) {
  return madd(f.tangent, v.x, madd(f.bitangent, v.y, f.normal * v.z));
}

}  // namespace tiletrace
