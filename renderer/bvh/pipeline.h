// The sequence of stages of the parallel builder and of the refit. Every executor gives bitwise
// identical trees. An executor runs these operations in order, on memory of its device:
//
//   allocate<T>(count)       returns an owner of uninitialized memory, which has data()
//   run_stage(count, stage)  calls stage(i) for each i below `count`, in parallel
//   sort_pairs(keys, values, sorted_values, count)  a stable sort of 64-bit keys
//   scan_in_place(values, count)                    an exclusive prefix sum
//   read_value(address)      waits for the preceding operations, and returns one value to the host
#pragma once

#include <utility>

#include "renderer/bvh/collapse.h"
#include "renderer/bvh/refit.h"
#include "renderer/bvh/split_triangles.h"

namespace tiletrace {

// Writes the bounds of all references to output[0]. `output` needs count / kFanIn + 1 entries.
template <class Executor>
void reduce_bounds(Executor& executor, const PlocReference* references, uint32_t count,
                   PlocReference* output) {
  ReduceBounds pass{references, count, output, 0};
  do {
    pass.output_count = pass.input_count / ReduceBounds::kFanIn + 1;
    executor.run_stage(pass.output_count, pass);
    pass.input = output;
    pass.input_count = pass.output_count;
  } while (pass.output_count > 1);
}

// Replaces `references`, which has one per primitive, and returns their new count.
template <class Executor, class References>
uint32_t split_triangles(Executor& executor, const Primitive* primitives, uint32_t count,
                         const Box* total_bounds, References& references) {
  auto offsets = executor.template allocate<uint32_t>(count + 1);
  const SplitInput input{primitives, count, total_bounds, offsets.data()};
  const auto count_splits = [&](float budget_scale) {
    executor.run_stage(count + 1, CountSplits{input, budget_scale});
    executor.scan_in_place(offsets.data(), count + 1);
    return executor.read_value(offsets.data() + count);
  };
  const uint32_t budget = get_max_leaf_entry_count(count) - count;
  uint32_t split_count = count_splits(1);
  if (split_count > budget) {
    split_count = count_splits(0.999F * to_float(budget) / to_float(split_count));
  }
  if (split_count == 0) return count;
  auto parts = executor.template allocate<PlocReference>(count + split_count);
  executor.run_stage(count + split_count,
                     MakeSplitReferences{input, references.data(), parts.data()});
  references = std::move(parts);
  return count + split_count;
}

// Writes a cluster for each reference, in Morton order.
template <class Executor>
void sort_references(Executor& executor, const PlocReference* references, uint32_t count,
                     const Box* total_bounds, Cluster* clusters) {
  auto codes = executor.template allocate<uint64_t>(count);
  auto indices = executor.template allocate<uint32_t>(count);
  auto order = executor.template allocate<uint32_t>(count);
  executor.run_stage(count,
                     ComputeMortonCodes{references, total_bounds, codes.data(), indices.data()});
  executor.sort_pairs(codes.data(), indices.data(), order.data(), count);
  executor.run_stage(count, MakeClusters{references, order.data(), clusters});
}

// Writes count - 1 nodes, of which the last is the root. `count` must be at least 2.
template <class Executor>
void cluster_references(Executor& executor, const PlocReference* references, uint32_t count,
                        const Box* total_bounds, uint32_t max_iteration_count, PlocNode* nodes) {
  constexpr uint32_t kIterationsPerRead = 6;
  auto clusters = executor.template allocate<Cluster>(2 * size_t{count});
  Cluster* const buffers[2] = {clusters.data(), clusters.data() + count};
  sort_references(executor, references, count, total_bounds, buffers[0]);

  auto cluster_counts =
      executor.template allocate<uint32_t>(max_iteration_count + kIterationsPerRead);
  auto neighbors = executor.template allocate<uint32_t>(count);
  auto merge_ranks = executor.template allocate<uint32_t>(count);
  auto costs = executor.template allocate<SubtreeCosts>(count - 1);
  for (uint32_t i = 0, max_cluster_count = count; max_cluster_count > 1; ++i) {
    const PlocIteration iteration{.index = i,
                                  .max_iteration_count = max_iteration_count,
                                  .primitive_count = count,
                                  .cluster_counts = cluster_counts.data(),
                                  .clusters = buffers[i % 2],
                                  .next_clusters = buffers[(i + 1) % 2],
                                  .neighbors = neighbors.data(),
                                  .merge_ranks = merge_ranks.data(),
                                  .nodes = nodes,
                                  .costs = costs.data()};
    executor.run_stage(max_cluster_count, FindNeighbors{iteration});
    executor.run_stage(max_cluster_count, MarkMerges{iteration});
    executor.scan_in_place(merge_ranks.data(), max_cluster_count);
    executor.run_stage(max_cluster_count, MergeClusters{iteration});
    if ((i + 1) % kIterationsPerRead == 0) {
      max_cluster_count = executor.read_value(cluster_counts.data() + i + 1);
    }
  }
}

// Returns the number of wide nodes, or 0 if their depth would exceed kMaxTreeDepth.
template <class Executor>
uint32_t collapse_binary_tree(Executor& executor, const PlocNode* binary_nodes,
                              uint32_t primitive_count, TopologyNode* nodes,
                              uint32_t* reference_indices) {
  // Every node but the root has at least two primitives, which bounds the size of a level.
  const uint32_t max_level_size = primitive_count / 2 + 1;
  auto subtrees = executor.template allocate<SlotSubtrees>(max_level_size);
  auto offsets = executor.template allocate<uint32_t>(max_level_size + 1);
  executor.run_stage(1, WriteRoot{nodes, primitive_count});
  CollapseLevel level{.first_node = 0,
                      .node_count = 1,
                      .binary_nodes = binary_nodes,
                      .nodes = nodes,
                      .reference_indices = reference_indices,
                      .subtrees = subtrees.data(),
                      .child_offsets = offsets.data()};
  for (uint32_t depth = 1; level.node_count > 0; ++depth) {
    if (depth > kMaxTreeDepth) return 0;
    executor.run_stage(level.node_count, SelectChildren{level});
    executor.scan_in_place(offsets.data(), level.node_count + 1);
    executor.run_stage(level.node_count, LinkChildren{level});
    level.first_node += level.node_count;
    level.node_count = executor.read_value(offsets.data() + level.node_count);
  }
  return level.first_node;
}

// Copies `primitives`, which are in input order, to the tree's leaves, and recomputes its nodes'
// boxes. Returns the tree's bounds. See RefitNodes for the last two parameters.
template <class Executor>
Box refit_tree(Executor& executor, const Primitive* primitives, const BvhStorage& tree,
               const PlocReference* references = nullptr,
               const uint32_t* reference_indices = nullptr) {
  auto states = executor.template allocate<RefitState>(tree.node_count);
  executor.run_stage(tree.primitive_count, GatherPrimitives{primitives, tree});
  executor.run_stage(tree.node_count, LinkParents{tree, states.data()});
  executor.run_stage(tree.node_count,
                     RefitNodes{tree, states.data(), references, reference_indices});
  return executor.read_value(&states.data()->bounds);
}

// Builds a tree of all primitives, degenerate or not, and returns its bounds.
template <class Executor>
Box build_ploc_tree(Executor& executor, const Primitive* primitives, uint32_t count,
                    TriangleSplits splits, const AllocateBvhStorage& allocate_storage) {
  auto references = executor.template allocate<PlocReference>(max(count, 1U));
  auto reduced = executor.template allocate<PlocReference>(count / ReduceBounds::kFanIn + 1);
  const Box* total_bounds = &reduced.data()->bounds;
  executor.run_stage(count, MakeReferences{primitives, references.data()});
  reduce_bounds(executor, references.data(), count, reduced.data());
  if (splits == TriangleSplits::Enabled) {
    count = split_triangles(executor, primitives, count, total_bounds, references);
  }

  auto binary_nodes = executor.template allocate<PlocNode>(get_max_node_count(count));
  auto nodes = executor.template allocate<TopologyNode>(get_max_node_count(count));
  auto indices = executor.template allocate<uint32_t>(max(count, 1U));
  // Ordinary scenes take up to about 100 iterations. A limit of kMaxTreeDepth gives a tree that is
  // slow to trace, but always fits the traversal stack.
  uint32_t node_count = 0;
  for (uint32_t limit = 6 * kMaxTreeDepth; node_count == 0; limit = max(limit / 2, kMaxTreeDepth)) {
    if (count > 1) {
      cluster_references(executor, references.data(), count, total_bounds, limit,
                         binary_nodes.data());
    }
    node_count =
        collapse_binary_tree(executor, binary_nodes.data(), count, nodes.data(), indices.data());
  }
  const BvhStorage tree = allocate_storage(node_count, count);
  executor.run_stage(max(node_count, count),
                     StoreTopology{nodes.data(), references.data(), indices.data(), tree});
  return refit_tree(executor, primitives, tree, references.data(), indices.data());
}

}  // namespace tiletrace
