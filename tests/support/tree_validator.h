// Checks the trees of the BVH builders.
#pragma once

#include <algorithm>
#include <string>

#include "tests/support/test_trees.h"

namespace tiletrace {

inline Box decode_child_bounds(const WideNode& node, uint32_t lane) {
  const auto decode_corner = [&](uint32_t shift) {
    const auto decode_plane = [&](int axis) {
      const uint32_t plane = node.planes[axis][lane / 2] >> (16 * (lane % 2) + shift) & 255;
      return fmaf(to_float(plane), get_grid_steps(node)[axis], node.origin[axis]);
    };
    return Vec3{decode_plane(0), decode_plane(1), decode_plane(2)};
  };
  return {decode_corner(0), decode_corner(8)};
}

// Checks a tree's structure, and that boxes contain their primitives. For a split triangle, each of
// some sample points must be inside all boxes above one of its leaf entries.
class TreeValidator {
 public:
  TreeValidator(const TestTree& tree, const std::vector<Primitive>& input)
      : tree_(tree), input_(input), covered_points_(input.size()) {}

  // Returns an empty string for a valid tree.
  std::string find_error() {
    visit_node(TestTree::kNodeOffset, 1, {splat(-INFINITY), splat(INFINITY)});
    if (!error_.empty()) return error_;
    if (bounds_.low != tree_.bounds.low || bounds_.high != tree_.bounds.high) return "wrong bounds";
    if (TestTree::kNodeOffset + visited_count_ != tree_.nodes.size()) return "wrong node count";
    const auto is_covered = [](uint32_t mask) { return mask == kAllPoints; };
    return std::ranges::all_of(covered_points_, is_covered) ? ""
                                                            : "a primitive is outside its boxes";
  }

 private:
  static constexpr uint32_t kPointsPerEdge = 10;
  static constexpr uint32_t kAllPoints = (1U << (3 * kPointsPerEdge)) - 1;

  // `region` is the intersection of the ancestors' boxes.
  void visit_node(uint32_t index, uint32_t depth, const Box& region) {
    if (depth > kMaxTreeDepth) error_ = "the depth exceeds kMaxTreeDepth";
    if (!error_.empty()) return;
    ++visited_count_;
    const WideNode& node = tree_.nodes.at(index);
    for (uint32_t lane = 0; lane < 8; ++lane) {
      const uint32_t shift = 4 * get_lane_slot(lane);
      const Box box = decode_child_bounds(node, lane);
      const Box child_region{max(box.low, region.low), min(box.high, region.high)};
      for (uint32_t bit = shift; bit < shift + 4; ++bit) {
        if ((node.slots >> bit & 1) == 0) continue;
        const uint32_t preceding = node.slots << (31 - bit) >> (31 - bit);
        if (bit == shift + 3) {
          visit_node(node.child_base_index + count_bits(preceding & kInnerBits), depth + 1,
                     child_region);
        } else {
          visit_leaf_entry(node.primitive_base_index + count_bits(preceding & kPrimitiveBits),
                           child_region);
        }
      }
    }
  }

  void visit_leaf_entry(uint32_t index, const Box& region) {
    const uint32_t input_index = tree_.primitive_indices.at(index - TestTree::kPrimitiveOffset);
    const Primitive expected = make_leaf_primitive(input_.at(input_index));
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): tags may have the bits of a NaN.
    if (memcmp(static_cast<const void*>(&expected), &tree_.primitives.at(index), sizeof expected) !=
        0) {
      error_ = "leaf entry " + std::to_string(index) + " differs from its input";
    }
    const Box bounds = compute_valid_bounds(expected);
    bounds_ = merge(bounds_, bounds);
    const auto is_inside = [&](Vec3 p) { return min(max(p, region.low), region.high) == p; };
    if (is_empty(bounds) || (is_inside(bounds.low) && is_inside(bounds.high))) {
      covered_points_[input_index] = kAllPoints;
    } else if (get_kind(expected.rows[0]) == PrimitiveKind::Triangle) {
      const auto [a, b, c] = get_vertices(expected);
      const Vec3 corners[] = {a, b, c, a};
      for (uint32_t i = 0; i < 3 * kPointsPerEdge; ++i) {
        const Vec3* edge = corners + i / kPointsPerEdge;
        const Vec3 point = mix(edge[0], edge[1], to_float(i % kPointsPerEdge) / kPointsPerEdge);
        if (is_inside(point)) covered_points_[input_index] |= 1U << i;
      }
    }
  }

  const TestTree& tree_;
  const std::vector<Primitive>& input_;
  std::vector<uint32_t> covered_points_;  // bit masks, by input index
  Box bounds_;
  size_t visited_count_ = 0;
  std::string error_;
};

inline std::string find_tree_error(const TestTree& tree, const std::vector<Primitive>& input) {
  return TreeValidator(tree, input).find_error();
}

}  // namespace tiletrace
