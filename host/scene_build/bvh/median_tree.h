// Builds a wide tree over a few instances by median splits, in well under a microsecond for each.
#pragma once

#include <span>

#include "renderer/scene/primitive.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

// A node holds at least four instances, unless it is the root.
constexpr uint32_t get_max_median_node_count(uint32_t instance_count) {
  return 1 + instance_count / 2;
}

// Reorders `instances`, which are the tree's leaf entries, starting at `first_leaf_entry` in their
// array. Writes the nodes from nodes[root] on, and returns the bounds. `instances` is not empty.
Box build_median_tree(std::span<Primitive> instances, uint32_t first_leaf_entry, WideNode* nodes,
                      uint32_t root);

}  // namespace tiletrace
