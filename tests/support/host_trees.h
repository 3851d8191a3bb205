// Builds TestTrees on the host.
#pragma once

#include "host/scene_build/bvh/bvh.h"
#include "tests/support/tree_validator.h"

namespace tiletrace {

inline TestTree build_host_ploc_tree(const std::vector<Primitive>& input,
                                     TriangleSplits splits = TriangleSplits::Disabled) {
  TestTree tree;
  tree.bounds = build_ploc_bvh(input, splits, std::bind_front(&TestTree::allocate_storage, &tree));
  return tree;
}

inline TestTree build_host_tree(const std::vector<Primitive>& input, BvhBuilder builder) {
  const Bvh bvh = builder == BvhBuilder::Ploc ? build_ploc_bvh(input) : build_bvh(input);
  TestTree tree{.bounds = bvh.bounds};
  tree.allocate_storage(bvh.nodes.size(), bvh.primitive_indices.size());
  for (size_t i = 0; i < bvh.nodes.size(); ++i) {
    WideNode& node = tree.nodes[TestTree::kNodeOffset + i] = bvh.nodes[i];
    node.child_base_index += TestTree::kNodeOffset;
    node.primitive_base_index += TestTree::kPrimitiveOffset;
  }
  for (size_t i = 0; i < bvh.primitive_indices.size(); ++i) {
    const uint32_t index = tree.primitive_indices[i] = bvh.primitive_indices[i];
    tree.primitives[TestTree::kPrimitiveOffset + i] = make_leaf_primitive(input[index]);
  }
  return tree;
}

inline void refit_host_tree(TestTree& tree, const std::vector<Primitive>& input) {
  tree.bounds = refit_bvh(input, tree.get_storage());
}

}  // namespace tiletrace
