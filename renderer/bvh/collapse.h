// The stages that collapse PLOC's binary tree into the topology of a wide tree, level by level. A
// prefix sum numbers each level's nodes, and primitives are stored in depth-first order.
#pragma once

#include "renderer/bvh/bvh_storage.h"
#include "renderer/bvh/encode.h"
#include "renderer/bvh/ploc.h"

namespace tiletrace {

// A wide node without bounds. Its indices are relative to the tree.
struct alignas(16) TopologyNode {
  uint32_t subtree;  // as Cluster::subtree; kInvalidIndex for the root of an empty tree
  uint32_t first_primitive;
  uint32_t first_child;
  uint32_t slots;
};

struct alignas(32) SlotSubtrees {
  uint32_t by_slot[8];
};

// The arguments of both stages of a level.
struct CollapseLevel {
  uint32_t first_node;
  uint32_t node_count;
  const PlocNode* binary_nodes;
  TopologyNode* nodes;
  uint32_t* reference_indices;  // by leaf entry
  // By node of the level.
  SlotSubtrees* subtrees;
  uint32_t* child_offsets;  // inner child counts, then their prefix sums, with one extra entry

  TT_FUNC uint32_t get_primitive_count(uint32_t subtree) const {
    return (subtree & kLeafFlag) != 0 ? 1 : binary_nodes[subtree].primitive_count;
  }
};

struct WriteRoot {
  TopologyNode* nodes;
  uint32_t primitive_count;

  // PLOC's last merge creates the root.
  TT_FUNC void operator()(uint32_t /*index*/) const {
    const uint32_t subtree = primitive_count == 1 ? kLeafFlag : primitive_count - 2;
    nodes[0] = {primitive_count == 0 ? kInvalidIndex : subtree, 0, 0, 0};
  }
};

struct SelectChildren : CollapseLevel {
  TT_FUNC void operator()(uint32_t i) const {
    TopologyNode& node = nodes[first_node + i];
    WideChild children[8];
    const ChildSlots slots = assign_slots(children, gather_children(node.subtree, children));
    SlotSubtrees result{};
    uint32_t slot_mask = 0;
    for (uint32_t slot = 0; slot < 8; ++slot) {
      const WideChild* child = slots.children[slot];
      if (child == nullptr) continue;
      result.by_slot[slot] = child->binary_index;
      slot_mask |= encode_slot(slot, child->is_inner, get_primitive_count(child->binary_index));
    }
    node.slots = slot_mask;
    subtrees[i] = result;
    child_offsets[i] = count_bits(slot_mask & kInnerBits);
    if (i == 0) child_offsets[node_count] = 0;
  }

  // Returns the number of children. Each entry of `children` holds a subtree, which is split in
  // place until its slot count is used up.
  TT_FUNC uint32_t gather_children(uint32_t root, WideChild* children) const {
    if (root == kInvalidIndex) return 0;
    children[0] = {{}, root, false};
    if ((root & kLeafFlag) != 0) return 1;
    const Vec3 center = binary_nodes[root].center;
    uint32_t slot_counts[8] = {8};
    uint32_t child_count = 1;
    for (uint32_t i = 0; i < child_count; ++i) {
      while ((children[i].binary_index & kLeafFlag) == 0) {
        const PlocNode node = binary_nodes[children[i].binary_index];
        const uint32_t left_count = get_slot_bits(node.collapse_choices, slot_counts[i] - 1);
        if (slot_counts[i] == 1 || left_count == 0) {
          children[i].offset = node.center - center;
          children[i].is_inner = (node.collapse_choices & 1) != 0;
          break;
        }
        slot_counts[child_count] = slot_counts[i] - left_count;
        children[child_count++] = {{}, node.children[1], false};
        slot_counts[i] = left_count;
        children[i].binary_index = node.children[0];
      }
    }
    return child_count;
  }
};

// Creates the next level's nodes, and lists the primitives of this level's leaves.
struct LinkChildren : CollapseLevel {
  TT_FUNC void operator()(uint32_t i) const {
    TopologyNode& node = nodes[first_node + i];
    const uint32_t slots = node.slots;
    uint32_t next_child = node.first_child = first_node + node_count + child_offsets[i];
    uint32_t next_leaf_entry = node.first_primitive;
    uint32_t next_primitive = next_leaf_entry + count_bits(slots & kPrimitiveBits);
    for (uint32_t slot = 0; slot < 8; ++slot) {
      const uint32_t subtree = subtrees[i].by_slot[slot];
      if (get_slot_bits(slots & kInnerBits, slot) != 0) {
        nodes[next_child++] = {subtree, next_primitive, 0, 0};
        next_primitive += get_primitive_count(subtree);
      } else if (get_slot_bits(slots, slot) != 0) {
        next_leaf_entry += list_primitives(subtree, reference_indices + next_leaf_entry);
      }
    }
  }

  // Returns the number of primitives, which is at most kMaxLeafSize.
  TT_FUNC uint32_t list_primitives(uint32_t subtree, uint32_t* output) const {
    uint32_t entries[kMaxLeafSize] = {subtree};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; ++i) {
      while ((entries[i] & kLeafFlag) == 0) {
        const PlocNode& node = binary_nodes[entries[i]];
        entries[i] = node.children[0];
        entries[count++] = node.children[1];
      }
      output[i] = entries[i] ^ kLeafFlag;
    }
    return count;
  }
};

// Copies the topology to its storage. It runs for the larger of the two counts.
struct StoreTopology {
  const TopologyNode* nodes;
  const PlocReference* references;
  const uint32_t* reference_indices;
  BvhStorage tree;

  TT_FUNC void operator()(uint32_t i) const {
    if (i < tree.primitive_count)
      tree.primitive_indices[i] = references[reference_indices[i]].primitive;
    if (i >= tree.node_count) return;
    WideNode& node = tree.nodes[tree.node_offset + i];
    node.child_base_index = tree.node_offset + nodes[i].first_child - 1;
    node.primitive_base_index = tree.primitive_offset + nodes[i].first_primitive - 1;
    node.slots = nodes[i].slots;
  }
};

}  // namespace tiletrace
