// Collapses the binary BVH into the eight-wide BVH with the lowest SAH cost.
#include "host/scene_build/bvh/bvh.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "host/scene_build/bvh/binary_tree.h"
#include "host/support/parallel.h"
#include "renderer/bvh/collapse_cost.h"
#include "renderer/bvh/encode.h"

namespace tiletrace {
namespace {

constexpr uint32_t kMaxParallelDepth = 14;
constexpr uint32_t kMaxSubtreeSize = 4096;  // primitives per parallel task

static_assert(sizeof(SubtreeCosts) == sizeof(TaggedBounds));

// A wide node that is allocated but not yet written.
struct PendingNode {
  uint32_t binary_index;
  uint32_t wide_index;
  uint32_t first_primitive;
  uint32_t depth;
};

class Collapser {
 public:
  explicit Collapser(BinaryTree& tree)
      : nodes_(tree.nodes), costs_(new (tree.scratch.data()) SubtreeCosts[tree.nodes.size()]) {}

  // Emits the top levels, then each subtree in parallel into a separate vector with its root at
  // index 0, and concatenates them. Returns nullopt if the depth exceeds kMaxTreeDepth.
  std::optional<Bvh> collapse_tree() {
    compute_costs(0, 0);
    primitive_indices_ = Array<uint32_t>(costs_[0].primitive_count);
    std::vector<WideNode> top_nodes(1);
    std::vector<PendingNode> roots;
    emit_node({0, 0, 0, 1}, top_nodes, &roots);

    std::vector<std::vector<WideNode>> subtrees(roots.size());
    for_each_index(roots.size(), 1, [&](size_t i) {
      const PendingNode& root = roots[i];
      subtrees[i].reserve(costs_[root.binary_index].primitive_count / 4);
      subtrees[i].resize(1);
      emit_node({root.binary_index, 0, root.first_primitive, root.depth}, subtrees[i], nullptr);
    });
    if (exceeds_max_depth_) return std::nullopt;

    std::vector<size_t> offsets{top_nodes.size()};
    for (const auto& subtree : subtrees) offsets.push_back(offsets.back() + subtree.size() - 1);
    Array<WideNode> output(offsets.back());
    std::ranges::copy(top_nodes, output.begin());
    for_each_index(roots.size(), 1, [&](size_t i) {
      for (WideNode& node : subtrees[i]) node.child_base_index += offsets[i] - 1;
      output[roots[i].wide_index] = subtrees[i][0];
      std::copy(subtrees[i].begin() + 1, subtrees[i].end(), output.begin() + offsets[i]);
    });
    return Bvh{std::move(output), std::move(primitive_indices_), {nodes_[0].low, nodes_[0].high}};
  }

 private:
  float get_leaf_cost(uint32_t index) const {
    const uint32_t count = costs_[index].primitive_count;
    if (count > kMaxLeafSize) return INFINITY;
    return nodes_[index].get_bounds().get_half_area() * kPrimitiveCost * static_cast<float>(count);
  }

  SlotDistribution distribute(const BinaryNode& node, uint32_t slot_count) const {
    return distribute_slots(costs_[node.first], costs_[node.second], slot_count);
  }

  void compute_costs(uint32_t index, uint32_t depth) {
    const BinaryNode& node = nodes_[index];
    auto& [costs, primitive_count] = costs_[index];
    if (is_leaf(node)) {
      primitive_count = 1;
      std::ranges::fill(costs, get_leaf_cost(index));
      return;
    }
    invoke_parallel_if(
        depth < kMaxParallelDepth && nodes_.size() > 4 * kMaxSubtreeSize,
        [&] { compute_costs(node.first, depth + 1); },
        [&] { compute_costs(node.second, depth + 1); });
    primitive_count = costs_[node.first].primitive_count + costs_[node.second].primitive_count;
    const float inner_cost = node.get_bounds().get_half_area() + distribute(node, 8).cost;
    costs[0] = min(get_leaf_cost(index), inner_cost);
#pragma GCC unroll 6
    for (uint32_t i = 1; i < 7; ++i) costs[i] = min(distribute(node, i + 1).cost, costs[i - 1]);
  }

  // Writes the subtree to `output` as at most `slot_count` children, with their doubled centers
  // as offsets. Returns the output's end.
  WideChild* gather_children(uint32_t index, uint32_t slot_count, WideChild* output) const {
    const BinaryNode& node = nodes_[index];
    const auto& [costs, primitive_count] = costs_[index];
    if (!is_leaf(node) && (slot_count == 8 || costs[slot_count - 1] < costs[0])) {
      const uint32_t left_count = distribute(node, slot_count).left_slot_count;
      output = gather_children(node.first, left_count, output);
      return gather_children(node.second, slot_count - left_count, output);
    }
    const bool is_inner = primitive_count > kMaxLeafSize || costs[0] < get_leaf_cost(index);
    *output = {node.low + node.high, index, is_inner};
    return output + 1;
  }

  // Appends the subtree's primitives to [begin, end), without duplicates. Returns the new end.
  uint32_t* list_primitives(uint32_t index, uint32_t* begin, uint32_t* end) const {
    const BinaryNode& node = nodes_[index];
    if (!is_leaf(node)) {
      return list_primitives(node.second, begin, list_primitives(node.first, begin, end));
    }
    if (std::find(begin, end, node.first) == end) *end++ = node.first;
    return end;
  }

  // Writes a node and its descendants. If `deferred` is not null, it receives the small subtrees.
  void emit_node(const PendingNode& pending, std::vector<WideNode>& output,
                 std::vector<PendingNode>* deferred) {
    if (deferred != nullptr && costs_[pending.binary_index].primitive_count <= kMaxSubtreeSize) {
      return deferred->push_back(pending);
    }
    if (pending.depth > kMaxTreeDepth) exceeds_max_depth_ = true;
    WideChild children[8];
    const BinaryNode& parent = nodes_[pending.binary_index];
    const std::span gathered(children, gather_children(pending.binary_index, 8, children));
    for (WideChild& child : gathered) child.offset = child.offset - (parent.low + parent.high);
    const ChildSlots slots = assign_slots(children, gathered.size());

    uint32_t slot_mask = 0;
    uint32_t next_primitive =
        pending.first_primitive + fill_slots(slots, pending.first_primitive, slot_mask);
    WideNode node = encode_bounds({parent.low, parent.high}, slot_mask, [&](uint32_t slot) {
      const BinaryNode& child = nodes_[slots.children[slot]->binary_index];
      return Box{child.low, child.high};
    });
    uint32_t wide_index = node.child_base_index = output.size() - 1;
    node.primitive_base_index = pending.first_primitive - 1;
    output[pending.wide_index] = node;
    output.resize(output.size() + count_bits(node.slots & kInnerBits));
    for (const WideChild* child : slots.children) {
      if (child == nullptr || !child->is_inner) continue;
      const uint32_t index = child->binary_index;
      emit_node({index, ++wide_index, next_primitive, pending.depth + 1}, output, deferred);
      next_primitive += costs_[index].primitive_count;
    }
  }

  // Sets the slot mask and writes the leaves' primitive indices. Returns the number of entries
  // reserved for those, which includes the duplicates that were removed.
  uint32_t fill_slots(const ChildSlots& slots, uint32_t first_primitive, uint32_t& slot_mask) {
    uint32_t* const begin = primitive_indices_.data() + first_primitive;
    uint32_t* next = begin;
    uint32_t reserved_count = 0;
    for (uint32_t slot = 0; slot < 8; ++slot) {
      if (slots.children[slot] == nullptr) continue;
      const auto& [offset, index, is_inner] = *slots.children[slot];
      uint32_t* const end = is_inner ? next : list_primitives(index, next, next);
      slot_mask |= encode_slot(slot, is_inner, end - next);
      reserved_count += is_inner ? 0 : costs_[index].primitive_count;
      next = end;
    }
    std::fill(next, begin + reserved_count, 0);
    return reserved_count;
  }

  const Array<BinaryNode>& nodes_;
  SubtreeCosts* costs_;
  Array<uint32_t> primitive_indices_;
  std::atomic<bool> exceeds_max_depth_ = false;
};

}  // namespace

Bvh build_bvh(std::span<const Primitive> primitives) {
  constexpr uint32_t kInitialSahDepth = 64;
  // This count takes a few milliseconds, and gives most of the gain of reinserting every node.
  const size_t reinsertion_count = std::min<size_t>(primitives.size() / 16, 4096);
  // With max_sah_depth 0 the tree is slow to trace, but it always fits the traversal stack.
  for (uint32_t max_sah_depth = kInitialSahDepth;; max_sah_depth /= 4) {
    BinaryTree tree = build_binary_tree(primitives, max_sah_depth);
    if (tree.nodes.empty()) break;
    if (max_sah_depth == kInitialSahDepth) reinsert_largest_nodes(tree, reinsertion_count);
    if (std::optional<Bvh> bvh = Collapser(tree).collapse_tree()) return std::move(*bvh);
  }
  Bvh empty_bvh{Array<WideNode>(1)};
  empty_bvh.nodes[0] = {};
  return empty_bvh;
}

}  // namespace tiletrace
