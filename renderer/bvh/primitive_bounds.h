// The bounds of a primitive, as every builder and the refit compute them.
#pragma once

#include "renderer/scene/primitive.h"

namespace tiletrace {

// Returns an empty box for a degenerate triangle. An instance holds its bounds in vertices 1 and 2.
TT_FUNC Box compute_primitive_bounds(const Primitive& primitive) {
  const Triangle t = get_vertices(primitive);
  const PrimitiveKind kind = get_kind(primitive.rows[0]);
  if (kind == PrimitiveKind::Instance) return {t.b, t.c};
  if (kind == PrimitiveKind::Sphere) {
    const Vec3 padded_radius = madd(abs(t.a) + t.b, 16 * kMachineEpsilon, t.b);
    return {t.a - padded_radius, t.a + padded_radius};
  }
  if (kind == PrimitiveKind::Capsule) {
    const Vec3 radius = splat(t.c.x);
    const Vec3 padded_radius = madd(max(abs(t.a), abs(t.b)) + radius, 16 * kMachineEpsilon, radius);
    return {min(t.a, t.b) - padded_radius, max(t.a, t.b) + padded_radius};
  }
  const Vec3 normal = cross(t.b - t.a, t.c - t.a);
  if (normal.x == 0 && normal.y == 0 && normal.z == 0) return {};
  return merge(merge({t.a, t.a}, t.b), t.c);
}

// False if a coordinate is NaN or too large for a node's grid.
TT_FUNC bool has_valid_coordinates(const Primitive& primitive) {
  const Triangle t = get_vertices(primitive);
  const Vec3 sum = abs(t.a) + abs(t.b) + abs(t.c);
  return sum.x + sum.y + sum.z < kLargeFloat;
}

// Like compute_primitive_bounds, and also empty for invalid coordinates.
TT_FUNC Box compute_valid_bounds(const Primitive& primitive) {
  return has_valid_coordinates(primitive) ? compute_primitive_bounds(primitive) : Box{};
}

// Returns the primitive as a leaf stores it. A ray can hit collinear vertices through rounding, so
// a triangle with empty bounds is replaced by a point, which no ray hits.
TT_FUNC Primitive make_leaf_primitive(Primitive primitive) {
  const PrimitiveKind kind = get_kind(primitive.rows[0]);
  if (kind != PrimitiveKind::Instance && is_empty(compute_valid_bounds(primitive))) {
    for (Vec4& row : primitive.rows) row = {0, 0, 0, row.w};
  }
  return primitive;
}

TT_FUNC float get_half_area(const Box& box) {
  const Vec3 size = box.high - box.low;
  return fmaf(size.x, size.y + size.z, size.y * size.z);
}

}  // namespace tiletrace
