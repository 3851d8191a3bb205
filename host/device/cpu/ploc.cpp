// Runs the stages of renderer/bvh/ on TBB.
#include "host/device/cpu/ploc.h"

#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>

#include <utility>

#include "host/support/parallel.h"
#include "renderer/bvh/pipeline.h"

namespace tiletrace {
namespace {

// See renderer/bvh/pipeline.h for the interface.
struct TbbExecutor {
  static constexpr size_t kGrainSize = 512;

  template <class T>
  Array<T> allocate(size_t count) const {
    return Array<T>(count);
  }

  template <class Stage>
  void run_stage(uint32_t count, const Stage& stage) const {
    for_each_index(count, kGrainSize, stage);
  }

  // The index in each entry makes the sort stable.
  void sort_pairs(const uint64_t* keys, const uint32_t* values, uint32_t* sorted_values,
                  uint32_t count) const {
    Array<std::pair<uint64_t, uint32_t>> entries(count);
    run_stage(count, [&](uint32_t i) { entries[i] = {keys[i], i}; });
    tbb::parallel_sort(entries.begin(), entries.end());
    run_stage(count, [&](uint32_t i) { sorted_values[i] = values[entries[i].second]; });
  }

  void scan_in_place(uint32_t* values, uint32_t count) const {
    using Range = tbb::blocked_range<uint32_t>;
    const auto scan_range = [values](const Range& range, uint32_t sum, bool is_final) {
      for (uint32_t i = range.begin(); i != range.end(); ++i) {
        sum += is_final ? std::exchange(values[i], sum) : values[i];
      }
      return sum;
    };
    tbb::parallel_scan(Range(0, count, 64 * kGrainSize), 0U, scan_range, std::plus<>());
  }

  template <class T>
  T read_value(const T* address) const {
    return *address;
  }
};

}  // namespace

Box build_ploc_bvh(std::span<const Primitive> primitives, TriangleSplits splits,
                   const AllocateBvhStorage& allocate_storage) {
  TbbExecutor executor;
  return build_ploc_tree(executor, primitives.data(), primitives.size(), splits, allocate_storage);
}

Bvh build_ploc_bvh(std::span<const Primitive> primitives) {
  Bvh bvh;
  Array<Primitive> leaf_entries;
  const auto allocate_storage = [&](uint32_t node_count, uint32_t count) {
    bvh.nodes = Array<WideNode>(node_count);
    bvh.primitive_indices = Array<uint32_t>(count);
    leaf_entries = Array<Primitive>(count);
    return BvhStorage{.nodes = bvh.nodes.data(),
                      .primitives = leaf_entries.data(),
                      .primitive_indices = bvh.primitive_indices.data(),
                      .node_count = node_count,
                      .primitive_count = count};
  };
  bvh.bounds = build_ploc_bvh(primitives, TriangleSplits::Enabled, allocate_storage);
  return bvh;
}

Box refit_bvh(std::span<const Primitive> primitives, const BvhStorage& tree) {
  TbbExecutor executor;
  return refit_tree(executor, primitives.data(), tree);
}

}  // namespace tiletrace
