// Capsules, which draw points and lines: their storage in a Primitive, and the ray intersection.
#pragma once

#include "renderer/math/srgb.h"
#include "renderer/scene/primitive.h"

namespace tiletrace {

// The color is 8-bit sRGB, which a float holds exactly. It is negated, so that the radius is the
// largest component of vertex 2 in any order of the axes.
TT_FUNC float pack_capsule_color(Vec3 color) {
  const auto quantize = [](float value) { return roundf(255 * linear_to_srgb(saturate(value))); };
  return -(quantize(color.x) * 65536 + quantize(color.y) * 256 + quantize(color.z));
}

TT_FUNC Vec3 unpack_capsule_color(float packed) {
  const uint32_t bits = to_word(-packed);
  const auto decode = [](uint32_t byte) { return srgb_to_linear(to_float(byte & 255) / 255); };
  return {decode(bits >> 16), decode(bits >> 8), decode(bits)};
}

// `fraction` is the position along the axis, from 0 at vertex 0 to 1 at vertex 1.
TT_FUNC Vec3 get_capsule_color(const Triangle& stored, float fraction) {
  const Vec3 color = unpack_capsule_color(stored.c.y);
  return stored.c.y == stored.c.z ? color : mix(color, unpack_capsule_color(stored.c.z), fraction);
}

template <class Real>
struct CapsuleEntry {
  Bool<Real> found;
  Real t;
  Real fraction;  // as in get_capsule_color
};

// Where the line t * direction enters the capsule from `start` to start + axis. That point is also
// on the sphere whose center is the nearest point of the axis, so the function finds this center
// from the infinite cylinder, and then intersects the sphere. It works in the plane perpendicular
// to the line, which avoids the cancellation of a quadratic's coefficients.
TT_GENERIC CapsuleEntry<Real> find_capsule_entry(Vector3<Real> direction, Vector3<Real> start,
                                                 Vector3<Real> axis, Real radius) {
  const Real inverse_norm = 1.0F / length_squared(direction);
  const Real start_t = dot(start, direction) * inverse_norm;
  const Real axis_t = dot(axis, direction) * inverse_norm;
  const Vector3<Real> flat_start = madd(direction, -start_t, start);
  const Vector3<Real> flat_axis = madd(direction, -axis_t, axis);
  const auto get_discriminant = [&](Real fraction) {
    return fmaf(radius, radius, -length_squared(madd(flat_axis, fraction, flat_start)));
  };
  // Without a flat axis, the capsule is a sphere, or the line enters through its near end.
  const Real flat_norm = length_squared(flat_axis);
  Real fraction = select<Real>(axis_t < 0, 1, 0);
  set_where(flat_norm > 0, fraction, [&] {
    const Real nearest = -dot(flat_start, flat_axis) / flat_norm;
    const Real cosine = axis_t / sqrtf(length_squared(axis) * inverse_norm);
    return saturate(nearest - cosine * safe_sqrt(get_discriminant(nearest) / flat_norm));
  });
  const Real discriminant = get_discriminant(fraction);
  return {discriminant >= 0,
          fmaf(axis_t, fraction, start_t) - safe_sqrt(discriminant * inverse_norm), fraction};
}

}  // namespace tiletrace
