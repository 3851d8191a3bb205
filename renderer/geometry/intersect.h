// Ray-primitive intersection tests.
#pragma once

#include "renderer/geometry/capsule.h"
#include "renderer/scene/features.h"
#include "renderer/scene/primitive.h"

namespace tiletrace {

// A ray with its axes permuted so that z is the direction's largest component.
template <class Real>
struct ShearedRayOf {
  Word<Real> row_x, row_y, row_z;
  Vector3<Real> origin;
  Real slope_x, slope_y;  // per unit of z
  Real inverse_z;
};
using ShearedRay = ShearedRayOf<float>;

TT_GENERIC ShearedRayOf<Real> make_sheared_ray(Vector3<Real> origin, Vector3<Real> direction,
                                               Vector3<Real> inverse) {
  using V = Vector3<Real>;
  const V magnitude = abs(direction);
  const Bool<Real> along_x = magnitude.x >= max(magnitude.y, magnitude.z);
  const Bool<Real> along_y = !along_x && magnitude.y >= magnitude.z;
  const auto select_by_axis = [&](auto x, auto y, auto z) {
    return select(along_x, x, select(along_y, y, z));
  };
  const auto permute = [&](V v) { return select_by_axis(V{v.y, v.z, v.x}, V{v.z, v.x, v.y}, v); };
  const V d = permute(direction);
  const Real inverse_z = permute(inverse).z;
  const Word<Real> x = 0U, y = 1U, z = 2U;
  return {select_by_axis(y, z, x),
          select_by_axis(z, x, y),
          select_by_axis(x, y, z),
          permute(origin),
          d.x * inverse_z,
          d.y * inverse_z,
          inverse_z};
}

template <class Real>
struct IntersectionOf {
  Bool<Real> found;  // the ray's line intersects the primitive
  Real t, u, v;
  Bool<Real> is_back_face;
  Bool<Real> is_near_origin;  // rounding may have changed the sign of t
};
using Intersection = IntersectionOf<float>;

// Woop, Benthin and Wald's watertight test. Adjacent triangles project a shared vertex identically
// and the edge functions have exact signs, so no ray passes between them.
TT_GENERIC IntersectionOf<Real> intersect_triangle(const ShearedRayOf<Real>& ray,
                                                   Vector4<Real> row_x, Vector4<Real> row_y,
                                                   Vector4<Real> row_z) {
  using V = Vector3<Real>;
  const V z = xyz(row_z) - splat<Real>(ray.origin.z);
  const V x = madd(z, -ray.slope_x, xyz(row_x) - splat<Real>(ray.origin.x));
  const V y = madd(z, -ray.slope_y, xyz(row_y) - splat<Real>(ray.origin.y));
  const V edge_functions = cross(x, y);
  const Real inverse_area = 1.0F / (edge_functions.x + edge_functions.y + edge_functions.z);
  const V barycentrics = edge_functions * inverse_area;
  const Real depth = dot(barycentrics, z);
  // A triangle seen edge-on gives a NaN for t, which fails the caller's range test. If the terms of
  // `depth` cancel, those of one sign come only from the first two vertices.
  return {min_component(barycentrics) >= 0,
          depth * ray.inverse_z,
          barycentrics.y,
          barycentrics.z,
          inverse_area * ray.inverse_z > 0,
          fabsf(depth) * 0x1p18F < fabsf(z.x) + fabsf(z.y)};
}

// The nearest hit with t > 0. Both roots avoid cancellation (Haines et al., "Precision Improvements
// for Ray/Sphere Intersection"), which spheres of radius 10,000 require.
TT_GENERIC IntersectionOf<Real> intersect_sphere(const ShearedRayOf<Real>& ray, Vector4<Real> row_x,
                                                 Vector4<Real> row_y, Vector4<Real> row_z) {
  const Vector3<Real> direction{ray.slope_x, ray.slope_y, 1.0F};
  const Vector3<Real> to_center = Vector3<Real>{row_x.x, row_y.x, row_z.x} - ray.origin;
  const Real radius = row_x.y;
  const Real inverse_norm = 1.0F / length_squared(direction);
  const Real t_center = dot(to_center, direction) * inverse_norm;
  const Real discriminant =
      fmaf(radius, radius, -length_squared(madd(direction, -t_center, to_center)));
  const Real large_root = t_center + copysignf(safe_sqrt(discriminant * inverse_norm), t_center);
  const Real small_root =
      fmaf(-radius, radius, length_squared(to_center)) * inverse_norm / large_root;
  const Real t = select(small_root * ray.inverse_z > 0, small_root, large_root) * ray.inverse_z;
  return {discriminant >= 0, t, t, 0, false, false};
}

// A ray that starts inside does not hit the capsule, so rounding cannot trap a path where capsules
// overlap. In the result, u is t, and v is the position along the axis, from 0 to 1.
TT_GENERIC IntersectionOf<Real> intersect_capsule(const ShearedRayOf<Real>& ray,
                                                  Vector4<Real> row_x, Vector4<Real> row_y,
                                                  Vector4<Real> row_z) {
  using V = Vector3<Real>;
  const V start{row_x.x, row_y.x, row_z.x};
  const V end{row_x.y, row_y.y, row_z.y};
  const V direction = V{ray.slope_x, ray.slope_y, 1.0F} * select<Real>(ray.inverse_z < 0, -1, 1);
  const CapsuleEntry<Real> entry = find_capsule_entry(direction, start - ray.origin, end - start,
                                                      max_component(V{row_x.z, row_y.z, row_z.z}));
  const Real t = entry.t * fabsf(ray.inverse_z);
  return {entry.found, t, t, entry.fraction, false, false};
}

enum class Query { Closest, Any };

// A distant light's occluder is usually a wall or roof, so its shadow rays traverse far to near.
template <Query kQuery, class Real>
TT_FUNC Bool<Real> is_far_to_near(Real t_max) {
  return kQuery == Query::Any && t_max >= kLargeFloat;
}

// The leaf test of both traversal loops, for any kind but Instance. The rows are in the order of
// the ray's axes. `found` is set for a hit with 0 < t < t_max, and for Query::Closest also with
// t == t_max. hit_order.h resolves those ties and the hits near the origin.
template <Features F, Query kQuery, class Real>
TT_FUNC IntersectionOf<Real> intersect_primitive(const ShearedRayOf<Real>& ray, Real t_max,
                                                 Vector4<Real> row_x, Vector4<Real> row_y,
                                                 Vector4<Real> row_z) {
  const Bool<Real> is_sphere =
      (F & kFeatureSpheres) != 0 && get_kind(row_x) == PrimitiveKind::Sphere;
  const Bool<Real> is_capsule =
      (F & kFeatureCapsules) != 0 && get_kind(row_x) == PrimitiveKind::Capsule;
  IntersectionOf<Real> result =
      (F & (kFeatureSpheres | kFeatureCapsules)) == 0 || any(!is_sphere && !is_capsule)
          ? intersect_triangle(ray, row_x, row_y, row_z)
          : IntersectionOf<Real>{};
  set_where(is_sphere, result, [&] { return intersect_sphere(ray, row_x, row_y, row_z); });
  if constexpr ((F & kFeatureCapsules) != 0) {
    set_where(is_capsule, result, [&] { return intersect_capsule(ray, row_x, row_y, row_z); });
  }
  // Of two coincident faces with opposite windings, the front-facing one is the closest hit.
  if constexpr (kQuery == Query::Closest) {
    result.t = select(result.is_back_face, result.t * (1 + 0x1p-19F), result.t);
  }
  const Bool<Real> is_in_range = kQuery == Query::Closest ? result.t <= t_max : result.t < t_max;
  result.found = result.found && result.t > 0 && is_in_range;
  return result;
}

}  // namespace tiletrace
