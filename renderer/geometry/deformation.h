// Morphing and skinning of one vertex.
#pragma once

#include "renderer/geometry/dual_quaternion.h"

namespace tiletrace {

struct JointInfluence {
  uint32_t joint;  // index within the skin
  float weight;    // ignored unless it is positive; the weights need not sum to 1
};

// The offsets of one morph target, by vertex. Each array may be null.
struct WeightedMorphTarget {
  const Vec3* positions;
  const Vec3* normals;
  const Vec3* tangents;
  float weight;
};

// The deformation of one mesh in one pose.
struct DeformationView {
  const WeightedMorphTarget* targets;
  uint32_t target_count;
  const JointInfluence* influences;  // influence_count for each vertex
  uint32_t influence_count;
  const Transform* joints;         // from the bind pose to the result; null without a skin
  Transform unweighted_transform;  // with a skin, for vertices that have no positive weight
  // By vertex: 0 selects linear blending, and 1 dual quaternions. Null means 0.
  const float* dual_quaternion_weights = nullptr;
};

// A vertex without a normal or a tangent has zeros.
struct DeformedVertex {
  Vec3 position;
  Vec3 normal;
  Vec4 tangent;
  bool is_mirrored = false;  // the skin swaps handedness here
};

// Requires a skin.
TT_FUNC Transform blend_joints(const DeformationView& view, size_t index) {
  Transform sum = make_scaling({0, 0, 0});
  float weight_sum = 0;
  const float fraction =
      view.dual_quaternion_weights != nullptr ? view.dual_quaternion_weights[index] : 0;
  DualQuaternionBlend blend;
  for (uint32_t i = 0; i < view.influence_count; ++i) {
    const auto [joint, weight] = view.influences[index * view.influence_count + i];
    if (!(weight > 0)) continue;
    const Transform& t = view.joints[joint];
    sum = {madd(t.x, weight, sum.x), madd(t.y, weight, sum.y), madd(t.z, weight, sum.z),
           madd(t.origin, weight, sum.origin)};
    weight_sum += weight;
    if (fraction > 0) blend.add_transform(t, weight);
  }
  if (!(weight_sum > 0)) return view.unweighted_transform;
  const Transform a = make_scaling(splat(1 / weight_sum)) * sum;
  if (!(fraction > 0)) return a;
  const Transform b = blend.get_average();
  return {mix(a.x, b.x, fraction), mix(a.y, b.y, fraction), mix(a.z, b.z, fraction),
          mix(a.origin, b.origin, fraction)};
}

// Also normalizes the normal and the tangent.
TT_FUNC DeformedVertex morph_vertex(const DeformationView& view, size_t index,
                                    DeformedVertex vertex) {
  Vec3 tangent = xyz(vertex.tangent);
  for (uint32_t i = 0; i < view.target_count; ++i) {
    const WeightedMorphTarget& target = view.targets[i];
    if (target.positions != nullptr) vertex.position += target.positions[index] * target.weight;
    if (target.normals != nullptr) vertex.normal += target.normals[index] * target.weight;
    if (target.tangents != nullptr) tangent += target.tangents[index] * target.weight;
  }
  return {vertex.position, normalize_or(vertex.normal, {0, 0, 0}),
          with_w(normalize_or(tangent, {0, 0, 0}), vertex.tangent.w < 0 ? -1.0F : 1.0F)};
}

// Moves `vertex`, which has `index` in the view's arrays, from the bind pose to the view's pose.
TT_FUNC DeformedVertex deform_vertex(const DeformationView& view, size_t index,
                                     DeformedVertex vertex) {
  vertex = morph_vertex(view, index, vertex);
  if (view.joints == nullptr) return vertex;
  const Transform t = blend_joints(view, index);
  const bool is_mirrored = determinant(t) < 0;
  return {transform_point(t, vertex.position),
          normalize_or(transform_transposed(inverse(t), vertex.normal), {0, 0, 0}),
          with_w(normalize_or(transform_vector(t, xyz(vertex.tangent)), {0, 0, 0}),
                 is_mirrored ? -vertex.tangent.w : vertex.tangent.w),
          is_mirrored};
}

}  // namespace tiletrace
