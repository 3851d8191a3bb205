// Optimizes the upper levels of a top-down build: each large subtree is removed, and reinserted
// where it adds the least surface area (Bittner, Hapala and Havran 2013).
#include <array>
#include <queue>
#include <vector>

#include "host/scene_build/bvh/binary_tree.h"

namespace tiletrace {
namespace {

constexpr int kPassCount = 2;
// A subtree moves only if its cost falls below this ratio, which excludes rounding errors.
constexpr float kMaxCostRatio = 0.999F;

// A copy of a tree's largest nodes, with parent links. Its leaves represent entire subtrees.
class Reinserter {
 public:
  Reinserter(const Array<BinaryNode>& tree, size_t node_count) : nodes_{{tree[0].get_bounds(), 0}} {
    std::priority_queue<std::pair<float, uint32_t>> nodes_by_area;
    nodes_by_area.emplace(0.0F, 0);
    while (!nodes_by_area.empty() && nodes_.size() < node_count) {
      const uint32_t parent = nodes_by_area.top().second;
      nodes_by_area.pop();
      const BinaryNode& source = tree[nodes_[parent].tree_index];
      if (is_leaf(source)) continue;
      for (const int side : {0, 1}) {
        const uint32_t tree_index = side == 0 ? source.first : source.second;
        nodes_[parent].children[side] = nodes_.size();
        nodes_by_area.emplace(tree[tree_index].get_bounds().get_half_area(), nodes_.size());
        nodes_.push_back({tree[tree_index].get_bounds(), tree_index, parent});
      }
    }
  }

  void optimize_tree(Array<BinaryNode>& tree) {
    for (int pass = 0; pass < kPassCount; ++pass) {
      for (uint32_t node = 0; node < nodes_.size(); ++node) {
        if (node != root_) reinsert_node(node);
      }
    }
    std::swap(nodes_[0].tree_index, nodes_[root_].tree_index);
    for (const auto& [bounds, index, parent, children] : nodes_) {
      if (children[0] == kInvalidIndex) continue;
      tree[index].assign(bounds, nodes_[children[0]].tree_index, nodes_[children[1]].tree_index);
    }
  }

 private:
  struct Node {
    Bounds bounds;
    uint32_t tree_index;  // in the BinaryTree
    uint32_t parent = kInvalidIndex;
    std::array<uint32_t, 2> children = {kInvalidIndex, kInvalidIndex};
  };

  // The node's parent is removed with it, and becomes the parent of the node and its new sibling.
  void reinsert_node(uint32_t node) {
    const uint32_t parent = nodes_[node].parent;
    const uint32_t old_sibling =
        nodes_[parent].children[nodes_[parent].children[0] == node ? 1 : 0];
    replace_node(parent, old_sibling);
    refit_to_root(nodes_[old_sibling].parent);

    const uint32_t sibling = find_best_sibling(nodes_[node].bounds, old_sibling);
    replace_node(sibling, parent);
    nodes_[parent].children = {sibling, node};
    nodes_[sibling].parent = parent;
    refit_to_root(parent);
  }

  // Branch and bound, from the initial solution `best`. A node's induced cost is the area that an
  // insertion there adds to its ancestors.
  uint32_t find_best_sibling(const Bounds& bounds, uint32_t best) {
    float min_cost = kMaxCostRatio * get_insertion_cost(bounds, best);
    const float area = bounds.get_half_area();
    stack_ = {{root_, 0}};
    while (!stack_.empty()) {
      const auto [index, induced_cost] = stack_.back();
      stack_.pop_back();
      if (!(induced_cost + area < min_cost)) continue;
      const Node& node = nodes_[index];
      const float cost = induced_cost + merge(node.bounds, bounds).get_half_area();
      if (cost < min_cost) {
        min_cost = cost;
        best = index;
      }
      if (node.children[0] == kInvalidIndex) continue;
      const float child_cost = cost - node.bounds.get_half_area();
      for (const uint32_t child : node.children) stack_.emplace_back(child, child_cost);
    }
    return best;
  }

  float get_insertion_cost(const Bounds& bounds, uint32_t sibling) const {
    float cost = merge(nodes_[sibling].bounds, bounds).get_half_area();
    for (uint32_t i = nodes_[sibling].parent; i != kInvalidIndex; i = nodes_[i].parent) {
      cost += merge(nodes_[i].bounds, bounds).get_half_area() - nodes_[i].bounds.get_half_area();
    }
    return cost;
  }

  void replace_node(uint32_t node, uint32_t replacement) {
    const uint32_t parent = nodes_[replacement].parent = nodes_[node].parent;
    if (parent == kInvalidIndex) {
      root_ = replacement;
    } else {
      nodes_[parent].children[nodes_[parent].children[0] == node ? 0 : 1] = replacement;
    }
  }

  void refit_to_root(uint32_t index) {
    for (; index != kInvalidIndex; index = nodes_[index].parent) {
      const auto [left, right] = nodes_[index].children;
      nodes_[index].bounds = merge(nodes_[left].bounds, nodes_[right].bounds);
    }
  }

  std::vector<Node> nodes_;
  uint32_t root_ = 0;
  std::vector<std::pair<uint32_t, float>> stack_;  // node index and induced cost
};

}  // namespace

void reinsert_largest_nodes(BinaryTree& tree, size_t node_count) {
  Reinserter(tree.nodes, node_count).optimize_tree(tree.nodes);
}

}  // namespace tiletrace
