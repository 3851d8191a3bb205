// Selects a light by its estimated contribution (Conty Estevez and Kulla 2018). Cosines are bounded
// with chord lengths instead of angles, which avoids trigonometric functions.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/math/unit_vector.h"
#include "renderer/sampling/warp.h"
#include "renderer/scene/features.h"
#include "renderer/scene/light.h"

namespace tiletrace {

// A packed light context has 17 bits: an octahedral axis or kOmnidirectional, and kNearSpecularBit.
// The axis is the shading normal, or the specular direction if that bit is set. MIS at the next
// vertex must reproduce the selection probability, so selection also uses the packed form.
constexpr uint32_t kOmnidirectional = 0xFFFF;
constexpr uint32_t kNearSpecularBit = 1U << 16;

template <class Real>
struct LightSampleContextOf {
  Vector3<Real> position;
  Vector3<Real> axis;
  Real cosine_margin;
  Bool<Real> near_specular;
};
using LightSampleContext = LightSampleContextOf<float>;

template <Features F = kAllFeatures, class Real = float>
TT_FUNC LightSampleContextOf<Real> unpack_light_context(Vector3<Real> position,
                                                        Word<Real> packed_light_context) {
  constexpr float kPackingError = 0.02F;
  return {position, unpack_unit_vector<8, Real>(packed_light_context),
          select<Real>(packed_light_context == kOmnidirectional, 2, kPackingError),
          kHasMicrofacets<F> && (packed_light_context & kNearSpecularBit) != 0U};
}

// The relative response of a near-specular BSDF to a light, with GGX's falloff. A light in the
// highlight may be occluded, so kWidth and kFloor reserve some probability for the others.
TT_GENERIC Real evaluate_highlight(Real cosine, Real angular_radius) {
  constexpr float kWidth = 0.2F;
  constexpr float kFloor = 0.1F;
  const Real width_squared = fmaf(angular_radius, angular_radius, kWidth * kWidth);
  return width_squared / square(fmaf(-2.0F, cosine, 2.0F) + width_squared) + kFloor;
}

// Returns 0 only if no light of the cluster can illuminate the shading point.
TT_GENERIC Real estimate_importance(const LightClusterOf<Real>& cluster, Real cone_chord,
                                    const LightSampleContextOf<Real>& context) {
  const Vector3<Real> offset = cluster.center - context.position;
  const Real distance_squared = max(length_squared(offset), 1e-30F);
  const Real inverse_distance = inverse_sqrt(distance_squared);
  const Real axial_distance = dot(offset, context.axis);
  Real cos_receiver =
      saturate(fmaf(axial_distance + cluster.radius, inverse_distance, context.cosine_margin));
  set_where(context.near_specular, cos_receiver, [&] {
    return evaluate_highlight(axial_distance * inverse_distance,
                              min(cluster.radius * inverse_distance, 1.0F));
  });
  const Real cos_emitter =
      saturate(fmaf(cluster.radius - dot(offset, cluster.axis), inverse_distance, cone_chord));
  return cluster.intensity * cos_receiver * cos_emitter /
         fmaf(0.25F * cluster.radius, cluster.radius, distance_squared);
}

struct LightTree {
  const LightNode* nodes;
  uint32_t light_count;
};

template <class Real>
struct SampledLight {
  Word<Real> index;
  Real probability;
};

// Descends from the root to one light. `select_left(p_left, split, active)` selects each child.
template <class Real, class Selector>
TT_FUNC SampledLight<Real> traverse_light_tree(LightTree tree,
                                               const LightSampleContextOf<Real>& context,
                                               Selector select_left) {
  Word<Real> node_index = 0U;
  Word<Real> begin = 0U;
  Word<Real> end = tree.light_count;
  Real probability = 1;
  for (Bool<Real> active; any(active = begin + 1U < end);) {
    const LightNodeOf<Real>& node = load(tree.nodes, select(active, node_index, 0U));
    const Real importance_0 = estimate_importance(node.clusters[0], node.cone_chords[0], context);
    const Real importance_1 = estimate_importance(node.clusters[1], node.cone_chords[1], context);
    const Real total = importance_0 + importance_1;
    const Real p_left =
        select(total > 0 && total < kLargeFloat, min(importance_0 / total, 1.0F), 0.5F);
    const Bool<Real> left = select_left(p_left, node.split, active);
    probability = select(active, probability * select(left, p_left, 1.0F - p_left), probability);
    node_index = node_index + select<Word<Real>>(left, 1U, node.split - begin);
    end = select(active && left, node.split, end);
    begin = select(active && !left, node.split, begin);
  }
  return {begin, probability};
}

// Remaps `u` to [0, 1), for sampling a point on the light.
TT_GENERIC SampledLight<Real> select_light(LightTree tree,
                                           const LightSampleContextOf<Real>& context, Real& u) {
  return traverse_light_tree(tree, context, [&u](Real p_left, Word<Real>, Bool<Real> active) {
    Real remapped = u;
    const Bool<Real> left = sample_bernoulli(p_left, remapped);
    u = select(active, remapped, u);
    return left;
  });
}

// A selection with a low `probability` consumes most bits of the remapped `u`. This replaces them
// with those of the independent sample `u_extra`.
TT_GENERIC Real refill_sample_bits(Real u, Real probability, Real u_extra) {
  const Real jittered = fmaf(u_extra, min(0x1p-22F / probability, 1.0F), u);
  return jittered - floorf(jittered);
}

TT_FUNC float get_selection_probability(LightTree tree, const LightSampleContext& context,
                                        uint32_t light) {
  const auto contains_light = [light](float, uint32_t split, bool) { return light < split; };
  return traverse_light_tree(tree, context, contains_light).probability;
}

}  // namespace tiletrace
