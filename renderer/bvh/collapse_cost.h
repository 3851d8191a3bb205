// The cost model of collapsing a binary BVH into the eight-wide BVH with the lowest SAH cost, by
// the dynamic program of Ylitie, Karras and Laine 2017.
#pragma once

#include "renderer/math/scalar.h"

namespace tiletrace {

constexpr float kPrimitiveCost = 0.6F;  // relative to a node test

struct alignas(32) SubtreeCosts {
  float by_slot_count[7];  // entry i: the subtree's cost in at most i + 1 slots of a wide node
  uint32_t primitive_count;
};

struct SlotDistribution {
  float cost;
  uint32_t left_slot_count;
};

// Returns the distribution of `slot_count` slots to two sibling subtrees with the minimum cost.
TT_FUNC SlotDistribution distribute_slots(const SubtreeCosts& left, const SubtreeCosts& right,
                                          uint32_t slot_count) {
  float min_cost = INFINITY;
  uint32_t best_count = slot_count / 2;
  for (uint32_t left_count = 1; left_count < slot_count; ++left_count) {
    const float cost =
        left.by_slot_count[left_count - 1] + right.by_slot_count[slot_count - left_count - 1];
    best_count = cost < min_cost ? left_count : best_count;
    min_cost = min(cost, min_cost);
  }
  return {min_cost, best_count};
}

}  // namespace tiletrace
