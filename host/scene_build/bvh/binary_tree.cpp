#include "host/scene_build/bvh/binary_tree.h"

#include <algorithm>
#include <vector>

#include "host/scene_build/bvh/split.h"
#include "host/support/parallel.h"
#include "renderer/bvh/primitive_bounds.h"

namespace tiletrace {
namespace {

// Up to this size, agglomerative clustering is faster than binning and gives a lower SAH cost.
constexpr uint32_t kMaxClusterSize = 6;
constexpr uint32_t kMaxSerialSize = 512;

// Spatial splits are expensive to evaluate. They are considered only if the children of the object
// split overlap by these fractions, and used only if their relative cost is below kMaxSpatialCost.
constexpr float kMinOverlapArea = 1e-5F;     // of the root's area
constexpr float kMinOverlapLength = 0.08F;   // of the node's extent along the split axis
constexpr float kClusterOverlapArea = 0.1F;  // assumed for a cluster, which has no object split
constexpr float kMaxSpatialCost = 0.97F;
// The node must also hold a large or a thin primitive, which a regular mesh does not have. Half the
// surface area of its box must exceed one of these multiples.
constexpr float kMinLargeArea = 16;  // of the root's, divided by the primitive count
constexpr float kMinThinArea = 16;   // of the triangle's area

// A subtree to build. It owns the range [begin, end) of both reference buffers, and the
// 2 * (end - begin) - 1 nodes from node_index. The unused capacity is its budget for spatial
// splits. These fixed ranges make the tree independent of thread timing.
struct BuildTask {
  uint32_t node_index;
  uint32_t begin, end;
  const Reference* references;
  RangeInfo info;
  uint32_t depth;
};

// Writes references from both ends of a buffer. With null pointers, it only updates the RangeInfos.
struct Partition {
  Reference* left_end = nullptr;
  Reference* right_begin = nullptr;
  RangeInfo left, right;

  [[gnu::always_inline]] void add_reference(bool is_left, const Bounds& bounds,
                                            uint32_t primitive) {
    if (is_left) {
      left.add(bounds);
      if (left_end != nullptr) (left_end++)->assign(bounds, primitive, 0);
    } else {
      right.add(bounds);
      if (right_begin != nullptr) (--right_begin)->assign(bounds, primitive, 0);
    }
  }
};

// Calls classify(i, partition) for each i below `count`. Large inputs take two parallel passes: the
// first counts each chunk's references, and the second writes them.
template <class Classify>
Partition partition_references(size_t count, std::span<Reference> output,
                               const Classify& classify) {
  Partition total{output.data(), output.data() + output.size()};
  if (count <= 8 * kReferenceChunkSize) {
    for (size_t i = 0; i < count; ++i) classify(i, total);
    return total;
  }
  std::vector<Partition> chunks((count + kReferenceChunkSize - 1) / kReferenceChunkSize);
  const auto classify_chunk = [&](size_t chunk) {
    Partition partition = chunks[chunk];
    const size_t end = std::min(count, (chunk + 1) * kReferenceChunkSize);
    for (size_t i = chunk * kReferenceChunkSize; i < end; ++i) classify(i, partition);
    chunks[chunk] = partition;
  };
  for_each_index(chunks.size(), 1, classify_chunk);
  for (Partition& chunk : chunks) {
    chunk.left_end = total.left_end + total.left.count;
    chunk.right_begin = total.right_begin - total.right.count;
    total.left.add(chunk.left);
    total.right.add(chunk.right);
  }
  for_each_index(chunks.size(), 1, classify_chunk);
  return total;
}

// Distributes the unused capacity by the square root of each child's SAH cost.
uint32_t get_left_capacity(const BuildTask& task, const RangeInfo& left, const RangeInfo& right) {
  const auto get_weight = [](const RangeInfo& child) {
    return std::sqrt(double{child.bounds.get_half_area()} * child.count) + 1e-300;
  };
  const uint32_t budget = task.end - task.begin - left.count - right.count;
  const auto ratio = static_cast<float>(get_weight(left) / (get_weight(left) + get_weight(right)));
  return left.count + static_cast<uint32_t>(budget * saturate(ratio) * 0.999999);
}

class BinaryTreeBuilder {
 public:
  BinaryTreeBuilder(std::span<const Primitive> primitives, uint32_t max_sah_depth)
      : primitives_(primitives), max_sah_depth_(max_sah_depth) {}

  BinaryTree build_tree() {
    // Small scenes get a larger relative split budget, since they build quickly and fit in cache.
    const size_t count = primitives_.size();
    capacity_ = static_cast<uint32_t>(count + count / 8 + std::min<size_t>(count, 200'000));
    references_ = Array<Reference>(2 * size_t{capacity_});
    const auto add_primitive = [&](size_t i, Partition& partition) {
      const Box box = compute_primitive_bounds(primitives_[i]);
      const Bounds bounds{to_float4(box.low), to_float4(box.high)};
      if (!bounds.is_empty()) partition.add_reference(true, bounds, i);
    };
    const RangeInfo root = partition_references(count, references_, add_primitive).left;
    if (root.count == 0) return {};
    root_area_ = root.bounds.get_half_area();
    mark_split_candidates(root.count);
    nodes_ = Array<BinaryNode>(2 * size_t{capacity_});
    build_subtree({0, 0, capacity_, references_.data(), root, 0});
    return {std::move(nodes_), std::move(references_)};
  }

 private:
  void mark_split_candidates(uint32_t reference_count) {
    is_split_candidate_ = Array<bool>(primitives_.size());
    const float large_area = kMinLargeArea * root_area_ / to_float(reference_count);
    for_each_index(reference_count, kReferenceChunkSize, [&](size_t i) {
      const uint32_t index = references_[i].first;
      const Triangle t = get_vertices(primitives_[index]);
      const float thin_area = 0.5F * kMinThinArea * length(cross(t.b - t.a, t.c - t.a));
      is_split_candidate_[index] =
          get_kind(primitives_[index].rows[0]) > PrimitiveKind::CutoutTriangle ||
          references_[i].get_bounds().get_half_area() > min(large_area, thin_area);
    });
  }

  void build_subtree(const BuildTask& task) {
    const auto& [node_index, begin, end, references, info, depth] = task;
    if (should_cluster(task)) return cluster_references(task);
    Reference* output = references_.data() + (depth % 2 == 0 ? capacity_ : 0);
    const Partition partition = split_node(task, {output + begin, output + end});
    const uint32_t middle = begin + get_left_capacity(task, partition.left, partition.right);
    const BuildTask left{node_index + 1, begin, middle, output + begin, partition.left, depth + 1};
    const uint32_t right_index = node_index + 2 * (middle - begin);
    const Reference* right_begin = output + end - partition.right.count;
    const BuildTask right{right_index, middle, end, right_begin, partition.right, depth + 1};
    nodes_[node_index].assign(info.bounds, left.node_index, right_index);
    invoke_parallel_if(
        info.count > kMaxSerialSize, [&] { build_subtree(left); }, [&] { build_subtree(right); });
  }

  bool should_cluster(const BuildTask& task) const {
    if (task.info.count > kMaxClusterSize || task.depth >= max_sah_depth_) {
      return task.info.count == 1;
    }
    return task.info.count <= 2 ||
           !allows_spatial_split(task, task.info.bounds.get_half_area() * kClusterOverlapArea);
  }

  bool allows_spatial_split(const BuildTask& task, float overlap_area) const {
    return task.end - task.begin > task.info.count && overlap_area > kMinOverlapArea * root_area_ &&
           std::any_of(task.references, task.references + task.info.count,
                       [this](const Reference& r) { return is_split_candidate_[r.first]; });
  }

  Partition split_node(const BuildTask& task, std::span<Reference> output) const {
    const RangeInfo& info = task.info;
    const std::span references(task.references, info.count);
    const Split split = task.depth < max_sah_depth_ ? find_object_split(references, info) : Split{};
    if (split.cost == INFINITY) {
      return partition_references(info.count, output, [&](size_t i, Partition& result) {
        result.add_reference(i < info.count / 2, references[i].get_bounds(), references[i].first);
      });
    }
    const Bounds overlap = intersect(split.left, split.right);
    const Float4 overlap_size = (overlap.high - overlap.low) / (info.bounds.high - info.bounds.low);
    if (!overlap.is_empty() && overlap_size[split.axis] > kMinOverlapLength &&
        allows_spatial_split(task, overlap.get_half_area())) {
      const Split spatial = find_spatial_split(references, info, primitives_.data(), output.size());
      if (spatial.cost < split.cost * kMaxSpatialCost) {
        const Partition partition =
            partition_references(info.count, output, [&](size_t i, Partition& result) {
              classify_by_plane(references[i], spatial, result);
            });
        if (partition.left.count > 0 && partition.right.count > 0) return partition;
      }
    }
    return partition_references(info.count, output, [&](size_t i, Partition& result) {
      const Bounds bounds = references[i].get_bounds();
      const int bin = split.grid.get_bin(bounds.get_doubled_centroid())[split.axis];
      result.add_reference(bin < split.bin, bounds, references[i].first);
    });
  }

  // Splits a reference that straddles the plane, unless unsplitting it has a lower SAH cost.
  void classify_by_plane(const Reference& reference, const Split& split, Partition& result) const {
    const Bounds bounds = reference.get_bounds();
    const uint32_t index = reference.first;
    const bool is_left = split.grid.get_bin(bounds.high)[split.axis] < split.bin;
    if (is_left || split.grid.get_bin(bounds.low)[split.axis] >= split.bin) {
      return result.add_reference(is_left, bounds, index);
    }
    // The change in cost if the entire reference is assigned to `child`.
    const auto get_cost_change = [&](const Bounds& child, uint32_t count, const Bounds& sibling) {
      const float added_area = merge(child, bounds).get_half_area() - child.get_half_area();
      return added_area * static_cast<float>(count) - sibling.get_half_area();
    };
    const float left_cost = get_cost_change(split.left, split.left_count, split.right);
    const float right_cost = get_cost_change(split.right, split.right_count, split.left);
    const auto [left, right] = split_reference(primitives_[index], bounds, split);
    const bool is_left_only = right.is_empty() || (left_cost < 0 && left_cost <= right_cost);
    if (is_left_only || left.is_empty() || right_cost < 0) {
      return result.add_reference(is_left_only, bounds, index);
    }
    result.add_reference(true, left, index);
    result.add_reference(false, right, index);
  }

  // Agglomerative clustering: repeatedly merges the pair whose union has the smallest area.
  void cluster_references(const BuildTask& task) {
    uint32_t count = task.info.count;
    uint32_t next_node = task.node_index + 2 * count - 2;
    Bounds boxes[kMaxClusterSize];
    uint32_t roots[kMaxClusterSize];
    for (uint32_t i = 0; i < count; ++i) {
      boxes[i] = task.references[i].get_bounds();
      roots[i] = next_node--;
      nodes_[roots[i]].assign(boxes[i], task.references[i].first, kInvalidIndex);
    }
    while (count > 1) {
      uint32_t a = 0;
      uint32_t b = 1;
      float min_area = INFINITY;
      for (uint32_t j = 1; j < count; ++j) {
        for (uint32_t i = 0; i < j; ++i) {
          const float area = merge(boxes[i], boxes[j]).get_half_area();
          a = area < min_area ? i : a;
          b = area < min_area ? j : b;
          min_area = min(area, min_area);
        }
      }
      boxes[a].grow(boxes[b]);
      nodes_[next_node].assign(boxes[a], roots[a], roots[b]);
      roots[a] = next_node--;
      boxes[b] = boxes[--count];
      roots[b] = roots[count];
    }
  }

  std::span<const Primitive> primitives_;
  uint32_t max_sah_depth_;
  uint32_t capacity_ = 0;
  float root_area_ = 0;
  Array<Reference> references_;  // two buffers of capacity_ entries, which alternate by depth
  Array<BinaryNode> nodes_;
  Array<bool> is_split_candidate_;  // by primitive
};

}  // namespace

BinaryTree build_binary_tree(std::span<const Primitive> primitives, uint32_t max_sah_depth) {
  return BinaryTreeBuilder(primitives, max_sah_depth).build_tree();
}

}  // namespace tiletrace
