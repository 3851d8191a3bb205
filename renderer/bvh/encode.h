// Assigns up to eight children to the slots of a WideNode, and quantizes their bounds.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/math/ray.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

// The index of the lowest set bit. `x` must not be 0.
TT_FUNC uint32_t find_lowest_bit(uint32_t x) { return count_bits(~x & (x - 1)); }

struct WideChild {
  Vec3 offset;  // of an inner child's center from its parent's, at any common scale
  uint32_t binary_index;
  bool is_inner;
};

struct ChildSlots {
  const WideChild* children[8];  // null for an empty slot
};

// The slot index determines the traversal order, so inner children are greedily assigned to the
// octants that best match their offsets.
TT_FUNC ChildSlots assign_slots(const WideChild* children, uint32_t child_count) {
  float scores[8][8];
  uint32_t unassigned_mask = 0;
  for (uint32_t i = 0; i < child_count; ++i) {
    if (!children[i].is_inner) continue;
    unassigned_mask |= 1U << i;
    const Vec3 offset = children[i].offset;
    for (uint32_t slot = 0; slot < 8; ++slot) {
      scores[i][slot] = ((slot & 1) != 0 ? offset.x : -offset.x) +
                        ((slot & 2) != 0 ? offset.y : -offset.y) +
                        ((slot & 4) != 0 ? offset.z : -offset.z);
    }
  }
  ChildSlots slots{};
  uint32_t free_mask = 0xFF;
  while (unassigned_mask != 0) {
    uint32_t best_child = find_lowest_bit(unassigned_mask);
    uint32_t best_slot = find_lowest_bit(free_mask);
    float best_score = scores[best_child][best_slot];
    for (uint32_t child_mask = unassigned_mask; child_mask != 0; child_mask &= child_mask - 1) {
      const uint32_t i = find_lowest_bit(child_mask);
      for (uint32_t slot_mask = free_mask; slot_mask != 0; slot_mask &= slot_mask - 1) {
        const uint32_t slot = find_lowest_bit(slot_mask);
        if (scores[i][slot] > best_score) {
          best_score = scores[i][slot];
          best_child = i;
          best_slot = slot;
        }
      }
    }
    slots.children[best_slot] = &children[best_child];
    unassigned_mask ^= 1U << best_child;
    free_mask ^= 1U << best_slot;
  }
  for (uint32_t i = 0; i < child_count; ++i) {
    if (children[i].is_inner) continue;
    slots.children[find_lowest_bit(free_mask)] = &children[i];
    free_mask &= free_mask - 1;
  }
  return slots;
}

// The nibble of WideNode::slots for an inner child, or for a leaf of `primitive_count` primitives.
TT_FUNC uint32_t encode_slot(uint32_t slot, bool is_inner, uint32_t primitive_count) {
  return (is_inner ? 8U : (1U << primitive_count) - 1) << (4 * slot);
}

TT_FUNC uint32_t get_slot_bits(uint32_t slots, uint32_t slot) { return (slots >> (4 * slot)) & 15; }

// The bits of the smallest float at or above `x` whose low 16 bits are zero.
TT_FUNC uint32_t round_up_to_bfloat16(float x) { return (float_as_uint(x) + 0xFFFF) & 0xFFFF0000U; }

// Returns a node whose quantization grid covers `bounds` plus kBoxMargin at both ends.
TT_FUNC WideNode make_quantization_grid(const Box& bounds) {
  const Vec3 size = bounds.high - bounds.low;
  const float min_step = max(max_component(size) * 1e-9F, 1e-25F);
  float origin[3];
  float steps[3];
  for (int axis = 0; axis < 3; ++axis) {
    const float step = max(size[axis] / 254, min_step);
    const float low = bounds.low[axis];
    origin[axis] = low - max(0.45F * step, 2 * kMachineEpsilon * fabsf(low));
    if (low - origin[axis] < 0.43F * step) origin[axis] = nextafterf(origin[axis], -INFINITY);
    steps[axis] = max((bounds.high[axis] - origin[axis]) / 254.5F, step);
  }
  const uint32_t steps_xy = round_up_to_bfloat16(steps[0]) | (round_up_to_bfloat16(steps[1]) >> 16);
  return {.origin = {origin[0], origin[1], origin[2]}, .steps_xy = steps_xy, .step_z = steps[2]};
}

// Returns a node with its slot mask, grid and planes set. get_child_bounds(slot) returns a Box.
template <class GetBounds>
TT_FUNC WideNode encode_bounds(const Box& bounds, uint32_t slots, GetBounds get_child_bounds) {
  WideNode node = make_quantization_grid(bounds);
  node.slots = slots;
  const Vec3 scale = splat(1.0F) / get_grid_steps(node);
  for (uint32_t lane = 0; lane < 8; ++lane) {
    const uint32_t slot = get_lane_slot(lane);
    if (get_slot_bits(slots, slot) == 0) continue;
    const Box child = get_child_bounds(slot);
    const Vec3 low = (child.low - node.origin) * scale - splat(kBoxMargin);
    const Vec3 high = (child.high - node.origin) * scale + splat(kBoxMargin + 1);
    const auto encode_planes = [lane](float low_plane, float high_plane) {
      return (to_word(clamp(low_plane, 0, 255)) | (to_word(clamp(high_plane, 0, 255)) << 8))
             << (16 * (lane % 2));
    };
    node.planes[0][lane / 2] |= encode_planes(low.x, high.x);
    node.planes[1][lane / 2] |= encode_planes(low.y, high.y);
    node.planes[2][lane / 2] |= encode_planes(low.z, high.z);
  }
  return node;
}

}  // namespace tiletrace
