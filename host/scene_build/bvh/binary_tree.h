// The intermediate binary BVH, with one primitive per leaf.
#pragma once

#include "host/scene_build/bvh/bounds.h"
#include "host/scene_build/bvh/bvh.h"

namespace tiletrace {

// `first` and `second` are the child indices. In a leaf, `first` is the primitive index.
using BinaryNode = TaggedBounds;

inline bool is_leaf(const BinaryNode& node) { return node.second == kInvalidIndex; }

struct BinaryTree {
  Array<BinaryNode> nodes;  // node 0 is the root; some entries are unused
  // The same size as `nodes`. The collapse reuses it, since page faults cost more than filling it.
  Array<TaggedBounds> scratch;
};

// Splits by the surface area heuristic (SAH) down to `max_sah_depth`, and at the middle index below
// it. The tree has no nodes if all primitives are degenerate.
BinaryTree build_binary_tree(std::span<const Primitive> primitives, uint32_t max_sah_depth);

// Reinserts about `node_count` nodes, those with the largest area, to reduce the SAH cost.
void reinsert_largest_nodes(BinaryTree& tree, size_t node_count);

}  // namespace tiletrace
