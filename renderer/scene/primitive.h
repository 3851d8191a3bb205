// The primitives in the BVH's leaves.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/math/ray.h"

namespace tiletrace {

enum class PrimitiveKind : uint32_t { Triangle, CutoutTriangle, Sphere, Instance, Capsule };

TT_FUNC bool is_triangle(PrimitiveKind kind) { return kind <= PrimitiveKind::CutoutTriangle; }

// Three vertices, stored with one axis per row. A ray loads the rows in the order of its permuted
// axes, which saves eighteen register shuffles.
// Sphere: vertex 0 is the center, and every component of vertex 1 is the radius.
// Capsule: vertices 0 and 1 are the ends of the axis. Vertex 2 holds the radius and, as numbers
// that are not positive, the colors of both ends.
// Instance: every component of vertex 0 holds the bits of the instance index.
template <class Real>
struct PrimitiveOf {
  // Each row's w is a tag: the kind in the top three bits, and below them the geometry index (row
  // 0), the material index (row 1) or the emitter number or kNoLight (row 2).
  Vector4<Real> rows[3];
};
using Primitive = PrimitiveOf<float>;

constexpr uint32_t kKindShift = 29;
constexpr uint32_t kTagMask = (1U << kKindShift) - 1;
constexpr uint32_t kNoLight = kTagMask;
// Flags above the material index.
constexpr uint32_t kVertexNormalsTag = 1U << 28;
constexpr uint32_t kRawNormalsTag = 1U << 27;    // see Mesh::raw_normals
constexpr uint32_t kTransmissiveTag = 1U << 26;  // shadow rays may cross the surface
// Three bits: the edge opposite vertex i is one of Mesh::diagonals.
constexpr uint32_t kDiagonalsShift = 23;
constexpr uint32_t kMaxMaterialCount = 1U << kDiagonalsShift;

TT_GENERIC EnumOf<PrimitiveKind, Real> get_kind(Vector4<Real> row) {
  return static_cast<EnumOf<PrimitiveKind, Real>>(float_as_uint(row.w) >> kKindShift);
}

TT_GENERIC Word<Real> get_tag(Vector4<Real> row) { return float_as_uint(row.w) & kTagMask; }
TT_GENERIC Word<Real> get_geometry_index(const PrimitiveOf<Real>& p) { return get_tag(p.rows[0]); }
TT_FUNC uint32_t get_emitter_number(const Primitive& p) { return get_tag(p.rows[2]); }

TT_GENERIC Word<Real> get_material_index(const PrimitiveOf<Real>& p) {
  return get_tag(p.rows[1]) & (kMaxMaterialCount - 1);
}

TT_GENERIC Bool<Real> has_vertex_normals(const PrimitiveOf<Real>& p) {
  return (get_tag(p.rows[1]) & kVertexNormalsTag) != 0U;
}

TT_GENERIC Bool<Real> has_raw_normals(const PrimitiveOf<Real>& p) {
  return (get_tag(p.rows[1]) & kRawNormalsTag) != 0U;
}

TT_FUNC bool is_transmissive(const Primitive& p) {
  return (get_tag(p.rows[1]) & kTransmissiveTag) != 0;
}

template <class Real>
struct TriangleOf {
  Vector3<Real> a, b, c;
};
using Triangle = TriangleOf<float>;

TT_GENERIC TriangleOf<Real> get_vertices(const PrimitiveOf<Real>& p) {
  const Vector4<Real>* r = p.rows;
  return {{r[0].x, r[1].x, r[2].x}, {r[0].y, r[1].y, r[2].y}, {r[0].z, r[1].z, r[2].z}};
}

TT_FUNC Primitive make_primitive(PrimitiveKind kind, const Triangle& t, uint32_t index,
                                 uint32_t material, uint32_t light) {
  const auto tag = [kind](uint32_t value) {
    return uint_as_float((static_cast<uint32_t>(kind) << kKindShift) | value);
  };
  return {{{t.a.x, t.b.x, t.c.x, tag(index)},
           {t.a.y, t.b.y, t.c.y, tag(material)},
           {t.a.z, t.b.z, t.c.z, tag(light)}}};
}

}  // namespace tiletrace
