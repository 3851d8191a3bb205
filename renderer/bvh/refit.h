// The stages that recompute a wide tree's bounds from the leaves up, for any builder's tree.
#pragma once

#include "renderer/bvh/bvh_storage.h"
#include "renderer/bvh/encode.h"
#include "renderer/bvh/reference.h"

namespace tiletrace {

// Indexed by node, relative to the tree's root.
struct alignas(32) RefitState {
  Box bounds;
  uint32_t parent;
  uint32_t pending_count;  // the unfinished inner children, plus 1 until the node's own call
};

// Returns the new value. The operation has acquire and release semantics.
TT_FUNC uint32_t decrement_atomically(uint32_t* counter) {
#ifdef __CUDA_ARCH__
  __threadfence();
  const uint32_t value = atomicSub(counter, 1U) - 1;
  __threadfence();
  return value;
#else
  return __atomic_sub_fetch(counter, 1U, __ATOMIC_ACQ_REL);
#endif
}

struct GatherPrimitives {
  const Primitive* input;
  BvhStorage tree;

  TT_FUNC void operator()(uint32_t i) const {
    tree.primitives[tree.primitive_offset + i] =
        make_leaf_primitive(input[tree.primitive_indices[i]]);
  }
};

struct LinkParents {
  BvhStorage tree;
  RefitState* states;

  TT_FUNC void operator()(uint32_t i) const {
    const WideNode& node = tree.nodes[tree.node_offset + i];
    const uint32_t child_count = count_bits(node.slots & kInnerBits);
    states[i].pending_count = child_count + 1;
    for (uint32_t rank = 1; rank <= child_count; ++rank) {
      states[node.child_base_index + rank - tree.node_offset].parent = i;
    }
  }
};

// The last call to reach a node refits it. The result does not depend on which call that is.
struct RefitNodes {
  BvhStorage tree;
  RefitState* states;
  // During a build, these give each leaf entry's clipped bounds. In a refit they are null.
  const PlocReference* references;
  const uint32_t* reference_indices;

  TT_FUNC void operator()(uint32_t i) const {
    for (; decrement_atomically(&states[i].pending_count) == 0; i = states[i].parent) {
      states[i].bounds = refit_node(tree.nodes[tree.node_offset + i]);
      if (i == 0) return;
    }
  }

  TT_FUNC Box get_leaf_entry_bounds(uint32_t index) const {
    const Primitive primitive = tree.primitives[index];
    const Box bounds = compute_valid_bounds(primitive);
    if (references == nullptr || is_empty(bounds)) return bounds;
    return references[reference_indices[index - tree.primitive_offset]].bounds;
  }

  TT_FUNC Box refit_node(WideNode& node) const {
    const uint32_t slots = node.slots;
    uint32_t child = node.child_base_index - tree.node_offset;
    uint32_t primitive = node.primitive_base_index;
    Box child_bounds[8];
    Box bounds;
    for (uint32_t slot = 0; slot < 8; ++slot) {
      Box box;
      if (get_slot_bits(slots & kInnerBits, slot) != 0) box = states[++child].bounds;
      for (uint32_t bits = get_slot_bits(slots & kPrimitiveBits, slot); bits != 0; bits >>= 1) {
        box = merge(box, get_leaf_entry_bounds(++primitive));
      }
      child_bounds[slot] = box;
      bounds = merge(bounds, box);
    }
    WideNode result = encode_bounds(is_empty(bounds) ? Box{splat(0), splat(0)} : bounds, slots,
                                    [&](uint32_t slot) { return child_bounds[slot]; });
    result.child_base_index = node.child_base_index;
    result.primitive_base_index = node.primitive_base_index;
    node = result;
    return bounds;
  }
};

}  // namespace tiletrace
