// The location of one tree in a device's arrays.
#pragma once

#include <functional>

#include "renderer/scene/primitive.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

struct BvhStorage {
  // The arrays of all trees. The nodes' base indices are relative to these pointers.
  WideNode* nodes;
  Primitive* primitives;
  // Of this tree only: entry i is the input index of primitives[primitive_offset + i].
  uint32_t* primitive_indices;
  uint32_t node_offset;  // the root's index
  uint32_t node_count;
  uint32_t primitive_offset;
  uint32_t primitive_count;  // of leaf entries, including the duplicates of spatial splits
};

// The builder calls this once, on the host. It returns storage with exactly these counts.
using AllocateBvhStorage =
    std::function<BvhStorage(uint32_t node_count, uint32_t leaf_entry_count)>;

// Splitting large triangles gives faster trees, unless they are refitted: a refit must use each
// part's entire triangle. Without splits, a tree has exactly one leaf entry per primitive.
enum class TriangleSplits { Disabled, Enabled };

// The maximum node count of a PLOC tree. A typical tree needs an eighth of it.
TT_FUNC uint32_t get_max_node_count(uint32_t leaf_entry_count) {
  return max(leaf_entry_count, 2U) - 1;
}

// The maximum leaf entry count of a PLOC tree with TriangleSplits::Enabled.
TT_FUNC uint32_t get_max_leaf_entry_count(uint32_t primitive_count) {
  return primitive_count + primitive_count / 8 + min(primitive_count / 2, 100'000U);
}

}  // namespace tiletrace
