#include "host/scene_build/bvh/split.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>

namespace tiletrace {
namespace {

constexpr uint32_t kMaxBinCount = 32;
constexpr uint32_t kMaxSpatialBinCount = 16;

struct Bins {
  BinGrid grid;
  Bounds bounds[3][kMaxBinCount];
  // The numbers of references that start and end in each bin.
  uint32_t entry_counts[3][kMaxBinCount];
  uint32_t exit_counts[3][kMaxBinCount];

  Bins(const Bounds& range, uint32_t bin_count) {
    const Float4 size = range.high - range.low;
    const Float4 scale = size > 1e-30F ? static_cast<float>(bin_count) / size : Float4{};
    grid = {range.low, scale, static_cast<int>(bin_count)};
    for (uint32_t bin = 0; bin < bin_count; ++bin) {
      for (int axis = 0; axis < 3; ++axis) {
        bounds[axis][bin] = Bounds::make_empty();
        entry_counts[axis][bin] = exit_counts[axis][bin] = 0;
      }
    }
  }
};

Bins merge_bins(Bins bins, const Bins& other) {
  for (int axis = 0; axis < 3; ++axis) {
    for (int bin = 0; bin < bins.grid.bin_count; ++bin) {
      bins.bounds[axis][bin].grow(other.bounds[axis][bin]);
      bins.entry_counts[axis][bin] += other.entry_counts[axis][bin];
      bins.exit_counts[axis][bin] += other.exit_counts[axis][bin];
    }
  }
  return bins;
}

// Minima, maxima and integer sums do not depend on the reduction order.
template <class AddReference>
void fill_bins(Bins& bins, std::span<const Reference> references, const AddReference& add) {
  if (references.size() <= 2 * kReferenceChunkSize) {
    for (const Reference& reference : references) add(bins, reference);
    return;
  }
  const auto add_range = [&](const tbb::blocked_range<size_t>& range, Bins partial_bins) {
    for (size_t i = range.begin(); i != range.end(); ++i) add(partial_bins, references[i]);
    return partial_bins;
  };
  const tbb::blocked_range<size_t> range(0, references.size(), kReferenceChunkSize);
  bins = tbb::parallel_reduce(range, bins, add_range, &merge_bins);
}

Split find_best_split(const Bins& bins, const uint32_t (&exit_counts)[3][kMaxBinCount],
                      uint32_t capacity) {
  Split best;
  for (int axis = 0; axis < 3; ++axis) {
    Bounds right[kMaxBinCount];
    uint32_t right_counts[kMaxBinCount];
    Bounds bounds = Bounds::make_empty();
    uint32_t count = 0;
    for (int bin = bins.grid.bin_count - 1; bin > 0; --bin) {
      right[bin] = bounds = merge(bounds, bins.bounds[axis][bin]);
      right_counts[bin] = count += exit_counts[axis][bin];
    }
    bounds = Bounds::make_empty();
    count = 0;
    for (int bin = 1; bin < bins.grid.bin_count; ++bin) {
      bounds.grow(bins.bounds[axis][bin - 1]);
      count += bins.entry_counts[axis][bin - 1];
      const uint32_t right_count = right_counts[bin];
      const float cost = bounds.get_half_area() * static_cast<float>(count) +
                         right[bin].get_half_area() * static_cast<float>(right_count);
      if (cost < best.cost && count > 0 && right_count > 0 && count + right_count <= capacity) {
        best = {cost, bins.grid, axis, bin, bounds, right[bin], count, right_count};
      }
    }
  }
  return best;
}

// Clips a reference to consecutive slabs along one axis, starting at its lower bound.
class SlabClipper {
 public:
  [[gnu::always_inline]] SlabClipper(const Primitive& primitive, const Bounds& bounds, int axis)
      : bounds_(bounds), axis_(axis), start_(bounds.low[axis]) {
    is_triangle_ = is_triangle(get_kind(primitive.rows[0]));
    const Triangle t = get_vertices(primitive);
    low_ = to_float4(t.a);
    middle_ = to_float4(t.b);
    high_ = to_float4(t.c);
    if (low_[axis] > middle_[axis]) std::swap(low_, middle_);
    if (middle_[axis] > high_[axis]) std::swap(middle_, high_);
    if (low_[axis] > middle_[axis]) std::swap(low_, middle_);
    error_ = to_float4(max(abs(t.a), max(abs(t.b), abs(t.c))) * (8 * kMachineEpsilon));
    start_section_ = get_cross_section(start_);
  }

  // Returns the bounds of the part between the previous plane and the plane at `end`.
  [[gnu::always_inline]] Bounds clip_next_slab(float end) {
    const Int4 is_axis = Int4{0, 1, 2, 3} == axis_;
    const Bounds slab{is_axis ? Float4{} + start_ : bounds_.low,
                      is_axis ? Float4{} + end : bounds_.high};
    const Bounds end_section = get_cross_section(end);
    Bounds polygon = merge(start_section_, end_section);
    for (const Float4& vertex : {low_, middle_, high_}) {
      if (vertex[axis_] >= start_ && vertex[axis_] <= end) polygon.grow(vertex);
    }
    start_ = end;
    start_section_ = end_section;
    return is_triangle_ ? intersect(intersect(bounds_, slab), polygon) : intersect(bounds_, slab);
  }

 private:
  // The bounds of the segment in which the plane intersects the triangle.
  Bounds get_cross_section(float plane) const {
    const auto intersect_edge = [&](Float4 from, Float4 to) {
      return from + (to - from) * saturate((plane - from[axis_]) / (to[axis_] - from[axis_]));
    };
    const Float4 a = intersect_edge(low_, high_);
    const Float4 b =
        plane < middle_[axis_] ? intersect_edge(low_, middle_) : intersect_edge(middle_, high_);
    return {lane_min(a, b) - error_, lane_max(a, b) + error_};
  }

  Bounds bounds_, start_section_;
  Float4 low_, middle_, high_;  // the vertices, sorted along the axis
  Float4 error_;
  int axis_;
  float start_;
  bool is_triangle_;
};

}  // namespace

Split find_object_split(std::span<const Reference> references, const RangeInfo& info) {
  Bins bins(info.centroids, min(4 + info.count / 4, kMaxBinCount));
  fill_bins(bins, references, [grid = bins.grid](Bins& output, const Reference& reference) {
    const Bounds bounds = reference.get_bounds();
    const Int4 bin = grid.get_bin(bounds.get_doubled_centroid());
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
      output.bounds[axis][bin[axis]].grow(bounds);
      ++output.entry_counts[axis][bin[axis]];
    }
  });
  return find_best_split(bins, bins.entry_counts, info.count);
}

Split find_spatial_split(std::span<const Reference> references, const RangeInfo& info,
                         const Primitive* primitives, uint32_t capacity) {
  Bins bins(info.bounds, min(4 + info.count / 16, kMaxSpatialBinCount));
  fill_bins(bins, references, [&, grid = bins.grid](Bins& output, const Reference& reference) {
    const Bounds bounds = reference.get_bounds();
    const Int4 first = grid.get_bin(bounds.low);
    const Int4 last = grid.get_bin(bounds.high);
#pragma GCC unroll 3  // a constant axis keeps the vectors in registers
    for (int axis = 0; axis < 3; ++axis) {
      ++output.entry_counts[axis][first[axis]];
      ++output.exit_counts[axis][last[axis]];
      if (first[axis] == last[axis]) {
        output.bounds[axis][first[axis]].grow(bounds);
        continue;
      }
      SlabClipper clipper(primitives[reference.first], bounds, axis);
      for (int bin = first[axis]; bin <= last[axis]; ++bin) {
        const float end = bin == last[axis] ? bounds.high[axis] : grid.get_plane(axis, bin + 1);
        output.bounds[axis][bin].grow(clipper.clip_next_slab(end));
      }
    }
  });
  return find_best_split(bins, bins.exit_counts, capacity);
}

std::pair<Bounds, Bounds> split_reference(const Primitive& primitive, const Bounds& bounds,
                                          const Split& split) {
  SlabClipper clipper(primitive, bounds, split.axis);
  const Bounds left = clipper.clip_next_slab(split.grid.get_plane(split.axis, split.bin));
  return {left, clipper.clip_next_slab(bounds.high[split.axis])};
}

}  // namespace tiletrace
