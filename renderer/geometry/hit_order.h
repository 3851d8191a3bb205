// The rules that make the closest hit independent of the traversal order, and thus of the BVH.
#pragma once

#include "renderer/geometry/intersect.h"
#include "renderer/scene/scene_view.h"

namespace tiletrace {

TT_FUNC uint32_t get_object_index(const SceneView& scene, const Hit& hit) {
  if (hit.instance != kInvalidIndex) return scene.instances[hit.instance].object;
  const Primitive& primitive = scene.primitives[hit.primitive];
  return get_kind(primitive.rows[0]) == PrimitiveKind::Sphere
             ? scene.spheres[get_geometry_index(primitive)].object
             : scene.normals[get_geometry_index(primitive)].object;
}

// Whether `candidate` replaces `current` at equal t. The higher object index wins, and then the
// higher geometry index. Without a current hit, t is the ray's t_max, which is excluded.
TT_FUNC bool wins_tie(const SceneView& scene, const Hit& candidate, const Hit& current) {
  if (current.primitive == kInvalidIndex) return false;
  // The kind distinguishes an object's spheres from its triangles.
  const auto get_key = [&scene](const Hit& hit) {
    const uint32_t tag = float_as_uint(scene.primitives[hit.primitive].rows[0].w);
    return (tag << (32 - kKindShift)) | (tag >> kKindShift);
  };
  const uint32_t candidate_key = get_key(candidate);
  const uint32_t current_key = get_key(current);
  // Most ties are a primitive's duplicate from a spatial split.
  if (candidate_key == current_key && candidate.instance == current.instance) return false;
  const uint32_t candidate_object = get_object_index(scene, candidate);
  const uint32_t current_object = get_object_index(scene, current);
  return candidate_object != current_object ? candidate_object > current_object
                                            : candidate_key > current_key;
}

// Whether the triangle's bounds lie behind the ray's origin, so that a positive t is a rounding
// error. Some trees cull such a triangle and others do not, so the leaf test must reject it.
TT_FUNC bool is_behind_origin(const ShearedRay& ray, const Primitive& triangle) {
  const auto is_behind = [&](uint32_t row, float origin, float slope) {
    const Vec3 offsets = xyz(triangle.rows[row]) - splat(origin);
    return (slope < 0) != (ray.inverse_z < 0) ? min_component(offsets) >= 0
                                              : max_component(offsets) <= 0;
  };
  return is_behind(ray.row_x, ray.origin.x, ray.slope_x) ||
         is_behind(ray.row_y, ray.origin.y, ray.slope_y);
}

}  // namespace tiletrace
