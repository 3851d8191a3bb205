// The stages of one iteration of parallel locally-ordered clustering (Meister and Bittner 2018).
// Each cluster finds its nearest neighbor within a radius in Morton order, and mutual nearest
// neighbors merge into a binary node. A prefix sum numbers the nodes and compacts the clusters.
#pragma once

#include "renderer/bvh/collapse_cost.h"
#include "renderer/bvh/morton.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

struct alignas(32) PlocNode {
  Vec3 center;
  uint32_t children[2];  // as Cluster::subtree
  uint32_t primitive_count;
  // Nibble 0 is 1 if the subtree, given one slot, is an inner child rather than a leaf. Nibble i is
  // the first child's share of i + 1 slots, or 0 if the subtree costs less in one slot.
  uint32_t collapse_choices;
};

// The arguments of every stage. Stages may be called with indices above the cluster count, which
// the host reads only every few iterations.
struct PlocIteration {
  uint32_t index;
  uint32_t max_iteration_count;  // at least 32; it bounds the binary tree's height
  uint32_t primitive_count;
  uint32_t* cluster_counts;  // by iteration; entry 0 is unused
  const Cluster* clusters;
  Cluster* next_clusters;
  uint32_t* neighbors;
  uint32_t* merge_ranks;  // flags of the second cluster of each pair, and then their prefix sums
  PlocNode* nodes;
  SubtreeCosts* costs;

  TT_FUNC uint32_t get_cluster_count() const {
    return index == 0 ? primitive_count : cluster_counts[index];
  }

  // Returns the cluster that merges with cluster i, or i.
  TT_FUNC uint32_t get_partner(uint32_t i) const {
    return neighbors[neighbors[i]] == i ? neighbors[i] : i;
  }
};

struct FindNeighbors : PlocIteration {
  static constexpr uint32_t kMinRadius = 16;
  static constexpr uint32_t kMaxRadius = 64;
  // Areas within about 6% are equal, so that regular meshes merge in many pairs at once. These low
  // bits of the key hold the tie breaker instead, which is symmetric and favors aligned pairs.
  static constexpr uint32_t kTieMask = 0xFFFFF;

  TT_FUNC void operator()(uint32_t i) const {
    const uint32_t count = get_cluster_count();
    if (i >= count) return;
    // Nested boxes merge one pair per iteration. Halving the count bounds the time and the height.
    const uint32_t remaining_count = max_iteration_count - 1 - index;
    const bool must_halve = remaining_count < 32 && count > (1U << remaining_count);
    neighbors[i] = must_halve ? min(i ^ 1, count - 1) : find_nearest(i, count);
  }

  // The radius grows as the clusters become fewer, since upper nodes matter most and cost least.
  TT_FUNC uint32_t find_nearest(uint32_t i, uint32_t count) const {
    const uint32_t radius = min(kMinRadius + primitive_count / count / 8, kMaxRadius);
    const Box bounds = clusters[i].bounds;
    const uint32_t end = min(i + radius + 1, count);
    uint32_t min_key = kInvalidIndex;
    for (uint32_t j = i - min(i, radius); j < end; ++j) {
      const Cluster other = clusters[j];
      const uint32_t area_bits = float_as_uint(get_half_area(merge(bounds, other.bounds))) << 1;
      const uint32_t key = (area_bits & ~kTieMask) | ((i ^ j) & kTieMask);
      min_key = j == i ? min_key : min(key, min_key);
    }
    if (min_key == kInvalidIndex) return i;
    // The key gives the neighbor's low 16 bits, and the radius is less than 2^15.
    return i + static_cast<int16_t>((i ^ min_key) - i);
  }
};

struct MarkMerges : PlocIteration {
  TT_FUNC void operator()(uint32_t i) const {
    merge_ranks[i] = i < get_cluster_count() && get_partner(i) < i ? 1 : 0;
  }
};

struct MergeClusters : PlocIteration {
  TT_FUNC void operator()(uint32_t i) const {
    const uint32_t count = get_cluster_count();
    if (i >= count) return;
    const uint32_t partner = get_partner(i);
    const uint32_t next_index = i - merge_ranks[i];
    if (i == count - 1) cluster_counts[index + 1] = partner < i ? next_index : next_index + 1;
    if (partner == i) next_clusters[next_index] = clusters[i];
    if (partner > i) {
      const uint32_t node_index = primitive_count - count + merge_ranks[partner];
      next_clusters[next_index] = merge_pair(clusters[i], clusters[partner], node_index);
    }
  }

  TT_FUNC SubtreeCosts get_costs(const Cluster& cluster) const {
    if ((cluster.subtree & kLeafFlag) == 0) return costs[cluster.subtree];
    const float cost = get_half_area(cluster.bounds) * kPrimitiveCost;
    return {{cost, cost, cost, cost, cost, cost, cost}, 1};
  }

  // Writes the node, and its step of the collapse's dynamic program.
  TT_FUNC Cluster merge_pair(Cluster first, Cluster second, uint32_t node_index) const {
    const Box bounds = merge(first.bounds, second.bounds);
    const SubtreeCosts left = get_costs(first);
    const SubtreeCosts right = get_costs(second);
    const uint32_t count = left.primitive_count + right.primitive_count;
    const SlotDistribution as_inner = distribute_slots(left, right, 8);
    const float inner_cost = get_half_area(bounds) + as_inner.cost;
    const float leaf_cost = get_half_area(bounds) * kPrimitiveCost * to_float(count);
    const bool is_inner = count > kMaxLeafSize || inner_cost < leaf_cost;
    SubtreeCosts result{{is_inner ? inner_cost : leaf_cost}, count};
    uint32_t choices = (is_inner ? 1 : 0) | (as_inner.left_slot_count << 28);
    for (uint32_t i = 1; i < 7; ++i) {
      const SlotDistribution split = distribute_slots(left, right, i + 1);
      if (split.cost <= result.by_slot_count[0]) choices |= split.left_slot_count << (4 * i);
      result.by_slot_count[i] = min(split.cost, result.by_slot_count[0]);
    }
    costs[node_index] = result;
    nodes[node_index] = {get_center(bounds), {first.subtree, second.subtree}, count, choices};
    return {bounds, node_index};
  }
};

}  // namespace tiletrace
