// Rays, hits and boxes.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

// The points origin + t * direction for 0 < t < t_max. The direction need not be normalized.
template <class Real>
struct RayOf {
  Vector3<Real> origin;
  Vector3<Real> direction;
  Real t_max = kLargeFloat;
};
using Ray = RayOf<float>;

template <class Real>
struct alignas(4 * sizeof(Real)) HitOf {
  // The barycentric coordinates of a triangle's second and third vertex. For a sphere, u is t.
  Real u = 0;
  Real v = 0;
  Word<Real> primitive = kInvalidIndex;
  Word<Real> instance = kInvalidIndex;
};
using Hit = HitOf<float>;

struct Box {
  Vec3 low{kLargeFloat, kLargeFloat, kLargeFloat};
  Vec3 high{-kLargeFloat, -kLargeFloat, -kLargeFloat};
};

TT_FUNC Box merge(const Box& a, const Box& b) { return {min(a.low, b.low), max(a.high, b.high)}; }
TT_FUNC Box merge(const Box& box, Vec3 point) { return merge(box, {point, point}); }
TT_FUNC Vec3 get_center(const Box& box) { return (box.low + box.high) * 0.5F; }
TT_FUNC bool is_empty(const Box& box) { return box.low.x > box.high.x; }

// Adds the padding that may_intersect requires.
TT_FUNC void pad_bounds(Box& box) {
  if (is_empty(box)) return;
  const Vec3 margin = splat(1e-4F * max_component(box.high - box.low)) +
                      max(abs(box.low), abs(box.high)) * (8 * kMachineEpsilon);
  box = {box.low - margin, box.high + margin};
}

// A conservative test: false only if the ray misses. `box` must be padded around its contents.
TT_GENERIC Bool<Real> may_intersect(const Box& box, const RayOf<Real>& ray) {
  const Vector3<Real> inverse = splat<Real>(1.0F) / ray.direction;
  const Vector3<Real> t_low = (broadcast<Real>(box.low) - ray.origin) * inverse;
  const Vector3<Real> t_high = (broadcast<Real>(box.high) - ray.origin) * inverse;
  const Real t_enter = max(max_component(min(t_low, t_high)), 0.0F);
  return !is_empty(box) && !(t_enter > min_component(max(t_low, t_high)) * 1.0001F);
}

// Clamps each component's magnitude to at least 2^-20 of the largest, which rotates the ray by at
// most a microradian. Traversal then needs no special case for axis-parallel rays.
TT_GENERIC Vector3<Real> clamp_ray_direction(Vector3<Real> direction) {
  const Real min_magnitude = max_component(abs(direction)) * 0x1p-20F;
  const auto clamp_component = [min_magnitude](Real x) {
    return copysignf(max(fabsf(x), min_magnitude), x);
  };
  return {clamp_component(direction.x), clamp_component(direction.y), clamp_component(direction.z)};
}

// Bit i is set if component i of `direction` is positive.
TT_GENERIC Word<Real> get_octant(Vector3<Real> direction) {
  const auto get_bit = [](Real x, uint32_t value) { return select<Word<Real>>(x > 0, value, 0U); };
  return get_bit(direction.x, 1) | get_bit(direction.y, 2) | get_bit(direction.z, 4);
}

}  // namespace tiletrace
