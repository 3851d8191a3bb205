// BVH traversal as a resumable state machine, so that a GPU lane can start a new ray as soon as its
// current one ends. The result does not depend on the traversal order; see hit_order.h.
#pragma once

#include <bit>

#include "renderer/geometry/alpha_test.h"
#include "renderer/geometry/hit_order.h"
#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

// The children of one node that a ray has yet to visit.
struct alignas(8) NodeGroup {
  uint32_t child_base_index;
  // kInnerBits: the unvisited children, with the next one in the highest bit.
  // kInnerBits >> 3: all of the node's inner children, in slot order.
  uint32_t bits;
};

// Instancing needs two tree depths, plus three entries to resume the top-level tree.
template <Features F>
using TraversalStack =
    NodeGroup[(F & kFeatureInstances) != 0 ? 2 * kMaxTreeDepth + 3 : kMaxTreeDepth];

template <Features F, Query kQuery, class BoxTest>
class Traversal {
 public:
  TT_FUNC void start(const Ray& ray, uint32_t root_node) {
    if constexpr ((F & kFeatureInstances) != 0) world_ray_ = ray;
    t_max_ = ray.t_max;
    set_ray(ray.origin, ray.direction);
    hit_ = {};
    instance_ = kInvalidIndex;
    stack_size_ = 0;
    enter_tree((F & kFeatureInstances) != 0 ? root_node : 0);
  }

  TT_FUNC const Hit& get_hit() const { return hit_; }
  TT_FUNC bool has_primitives() const { return pending_primitives_ != 0; }

  TT_FUNC void visit_node(const SceneView& scene, NodeGroup* stack) {
    const uint32_t bit = find_highest_bit(group_.bits & kInnerBits);
    group_.bits ^= 1U << bit;
    const uint32_t rank = count_bits((group_.bits & (kInnerBits >> 3)) << (bit ^ order_key_));
    const WideNode& node = load(scene.nodes + (group_.child_base_index + rank));
    push_if_unfinished(stack);

    const uint32_t hits = node.slots & ~box_test_.get_missed_slots(node, t_max_);
    group_ = {node.child_base_index, sort_by_octant(hits) | ((node.slots & kInnerBits) >> 3)};
    primitive_base_index_ = node.primitive_base_index;
    primitive_slots_ = node.slots & kPrimitiveBits;
    pending_primitives_ = hits & kPrimitiveBits;
  }

  TT_FUNC void visit_primitive(const SceneView& scene, NodeGroup* stack) {
    const uint32_t bit = find_highest_bit(pending_primitives_);
    pending_primitives_ ^= 1U << bit;
    const uint32_t index = primitive_base_index_ + count_bits(primitive_slots_ << (bit ^ 31));
    const auto* rows = reinterpret_cast<const Vec4*>(scene.primitives);
    const Vec4 x = load(rows + (3 * index + ray_.row_x));
    const Vec4 y = load(rows + (3 * index + ray_.row_y));
    const Vec4 z = load(rows + (3 * index + ray_.row_z));

    const PrimitiveKind kind = get_kind(x);
    if ((F & kFeatureInstances) != 0 && kind == PrimitiveKind::Instance) {
      enter_instance(scene, float_as_uint(x.x), stack);
      return;
    }
    const Intersection result = intersect_primitive<F, kQuery>(ray_, t_max_, x, y, z);
    if (!result.found) return;
    const Hit hit{result.u, result.v, index, instance_};
    const bool is_tie = kQuery == Query::Closest && result.t == t_max_;
    if (is_tie || result.is_near_origin) [[unlikely]] {
      if (result.is_near_origin && is_behind_origin(ray_, scene.primitives[index])) return;
      if (is_tie && !wins_tie(scene, hit, hit_)) return;
    }
    if (is_crossed_by_shadow_ray<F, kQuery>(scene, index)) {
      hit_.primitive = kCrossedPrimitive;
    } else if (passes_alpha_test<F>(scene, kind, index, instance_, {hit.u, hit.v}, ray_)) {
      record_hit(hit, result.t);
    }
  }

  // Pops the stack if necessary. Returns false when traversal is complete.
  TT_FUNC bool advance(NodeGroup* stack) {
    while (pending_primitives_ == 0 && (group_.bits & kInnerBits) == 0) {
      if (stack_size_ == 0) return false;
      group_ = stack[--stack_size_];
      if constexpr ((F & kFeatureInstances) == 0) break;
      if (group_.bits == 0) leave_instance(stack);
    }
    return true;
  }

  // Visits at most one node and one primitive, which limits warp divergence.
  TT_FUNC bool step(const SceneView& scene, NodeGroup* stack) {
    if (!has_primitives()) visit_node(scene, stack);
    if (has_primitives()) visit_primitive(scene, stack);
    return advance(stack);
  }

 private:
  TT_FUNC void set_ray(Vec3 origin, Vec3 direction) {
    direction = clamp_ray_direction(direction);
    const Vec3 inverse = splat(1.0F) / direction;
    box_test_.set_ray(origin, inverse);
    ray_ = make_sheared_ray(origin, direction, inverse);
    const uint32_t octant = get_octant(direction) ^ (is_far_to_near<kQuery>(t_max_) ? 7 : 0);
    order_key_ = (4 * octant) ^ 31;
    byte_order_ = 0x3210U ^ (0x1111U * (octant >> 1));
  }

  TT_FUNC void push_if_unfinished(NodeGroup* stack) {
    const bool unfinished = (group_.bits & kInnerBits) != 0;
    if (unfinished) stack[stack_size_] = {group_.child_base_index, group_.bits};
    stack_size_ += unfinished ? 1 : 0;
  }

  // Moves the inner bit of slot s to nibble s ^ octant, so that nearer children have higher bits.
  TT_FUNC uint32_t sort_by_octant(uint32_t hits) const {
#ifdef __CUDA_ARCH__
    hits = permute_bytes(hits, 0, byte_order_);
#else
    const uint32_t by_byte = (byte_order_ & 1) * 8;
    hits = std::rotl(((hits >> by_byte) & 0x00FF00FFU) | ((hits << by_byte) & 0xFF00FF00U),
                     static_cast<int>(byte_order_ & 2) * 8);
#endif
    const uint32_t swap = ~order_key_ & 4;
    return ((hits >> swap) & 0x08080808U) | ((hits << swap) & 0x80808080U);
  }

  // A group with no inner children yields rank 0, so its base index addresses `root` directly.
  TT_FUNC void enter_tree(uint32_t root) {
    group_ = {root, 1U << 31};
    pending_primitives_ = 0;
  }

  TT_FUNC void enter_instance(const SceneView& scene, uint32_t instance, NodeGroup* stack) {
    stack[stack_size_++] = group_;
    stack[stack_size_++] = {primitive_base_index_, pending_primitives_};
    stack[stack_size_++] = {primitive_slots_, 0};  // bits == 0 marks an instance boundary
    const Transform to_object = load(&scene.instances[instance].to_object);
    set_ray(transform_point(to_object, world_ray_.origin),
            transform_vector(to_object, world_ray_.direction));
    instance_ = instance;
    enter_tree(scene.instances[instance].root);
  }

  TT_FUNC void leave_instance(const NodeGroup* stack) {
    primitive_slots_ = group_.child_base_index;
    const NodeGroup leaf = stack[--stack_size_];
    primitive_base_index_ = leaf.child_base_index;
    pending_primitives_ = leaf.bits;
    group_ = stack[--stack_size_];
    set_ray(world_ray_.origin, world_ray_.direction);
    instance_ = kInvalidIndex;
  }

  TT_FUNC void record_hit(const Hit& hit, float t) {
    hit_ = hit;
    t_max_ = t;
    if constexpr (kQuery == Query::Any) {
      pending_primitives_ = 0;
      group_.bits = 0;
      stack_size_ = 0;
    }
  }

  BoxTest box_test_;
  ShearedRay ray_;
  Ray world_ray_;
  float t_max_;
  uint32_t order_key_;
  uint32_t byte_order_;
  NodeGroup group_;
  uint32_t primitive_base_index_;
  uint32_t primitive_slots_;
  uint32_t pending_primitives_;  // untested primitives of the last visited node
  uint32_t stack_size_;
  uint32_t instance_;
  Hit hit_;
};

template <Features F, Query kQuery, class BoxTest>
TT_FUNC Hit trace_ray(const SceneView& scene, const Ray& ray) {
  TraversalStack<F> stack;
  Traversal<F, kQuery, BoxTest> traversal;
  traversal.start(ray, scene.root_node);
  while (traversal.step(scene, stack)) {
  }
  return traversal.get_hit();
}

}  // namespace tiletrace
