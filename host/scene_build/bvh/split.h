// Finds a node's best binned object split or spatial split (Stich, Friedrich and Dietrich 2009,
// "Spatial Splits in Bounding Volume Hierarchies").
#pragma once

#include <span>

#include "host/scene_build/bvh/bounds.h"
#include "renderer/scene/primitive.h"

namespace tiletrace {

// A primitive clipped to a box. `first` is the primitive index.
using Reference = TaggedBounds;

// Large nodes are binned and partitioned in parallel, in chunks of this many references.
constexpr size_t kReferenceChunkSize = 8192;

// The bounds and size of a range of references.
struct RangeInfo {
  Bounds bounds = Bounds::make_empty();
  Bounds centroids = Bounds::make_empty();  // of get_doubled_centroid
  uint32_t count = 0;

  void add(const RangeInfo& other) {
    bounds.grow(other.bounds);
    centroids.grow(other.centroids);
    count += other.count;
  }
  void add(const Bounds& box) {
    add({box, {box.get_doubled_centroid(), box.get_doubled_centroid()}, 1});
  }
};

// Uniform bins along each axis.
struct BinGrid {
  Float4 origin;
  Float4 scale;
  int bin_count;

  Int4 get_bin(Float4 point) const {
    return clamp_to_int((point - origin) * scale, static_cast<float>(bin_count - 1));
  }
  float get_plane(int axis, int bin) const {
    return origin[axis] + static_cast<float>(bin) / scale[axis];
  }
};

struct Split {
  float cost = INFINITY;  // infinite if no valid split exists
  BinGrid grid;
  int axis = 0;
  int bin = 0;  // the first bin of the right child
  Bounds left, right;
  uint32_t left_count = 0, right_count = 0;
};

Split find_object_split(std::span<const Reference> references, const RangeInfo& info);

// Considers only splits that produce at most `capacity` references.
Split find_spatial_split(std::span<const Reference> references, const RangeInfo& info,
                         const Primitive* primitives, uint32_t capacity);

// The bounds of the reference's parts on each side of the split plane. Either may be empty.
std::pair<Bounds, Bounds> split_reference(const Primitive& primitive, const Bounds& bounds,
                                          const Split& split);

}  // namespace tiletrace
