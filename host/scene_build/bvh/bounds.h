// Axis-aligned bounding boxes in SIMD registers, for the BVH builder.
#pragma once

#include <bit>

#include "renderer/math/ray.h"

namespace tiletrace {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

inline Float4 to_float4(Vec3 v) { return Float4{v.x, v.y, v.z, 0}; }
inline Float4 lane_min(Float4 a, Float4 b) { return a < b ? a : b; }
inline Float4 lane_max(Float4 a, Float4 b) { return a > b ? a : b; }

// Clamps each lane to [0, max_value], and truncates it.
inline Int4 clamp_to_int(Float4 v, float max_value) {
  return __builtin_convertvector(lane_min(lane_max(v, Float4{}), Float4{} + max_value), Int4);
}

// Lane 3 of each vector is unused.
struct Bounds {
  Float4 low;
  Float4 high;

  static Bounds make_empty() { return {Float4{} + kLargeFloat, Float4{} - kLargeFloat}; }

  void grow(const Bounds& other) {
    low = lane_min(low, other.low);
    high = lane_max(high, other.high);
  }
  void grow(Float4 point) { grow({point, point}); }

  bool is_empty() const { return low[0] > high[0] || low[1] > high[1] || low[2] > high[2]; }
  Float4 get_doubled_centroid() const { return low + high; }

  float get_half_area() const {
    const Float4 size = lane_max(high - low, Float4{});
    const Float4 face_areas = size * __builtin_shufflevector(size, size, 1, 2, 0, 3);
    return face_areas[0] + face_areas[1] + face_areas[2];
  }
};

inline Bounds merge(const Bounds& a, const Bounds& b) {
  return {lane_min(a.low, b.low), lane_max(a.high, b.high)};
}

inline Bounds intersect(const Bounds& a, const Bounds& b) {
  return {lane_max(a.low, b.low), lane_min(a.high, b.high)};
}

// Bounds with a 32-bit tag in each unused lane.
struct alignas(32) TaggedBounds {
  Vec3 low;
  uint32_t first;
  Vec3 high;
  uint32_t second;

  void assign(const Bounds& bounds, uint32_t first_tag, uint32_t second_tag) {
    Int4 halves[2] = {reinterpret_cast<Int4>(bounds.low), reinterpret_cast<Int4>(bounds.high)};
    halves[0][3] = static_cast<int32_t>(first_tag);
    halves[1][3] = static_cast<int32_t>(second_tag);
    *this = std::bit_cast<TaggedBounds>(halves);
  }

  // Masks the tags, which as floats would be subnormal and slow.
  Bounds get_bounds() const {
    Int4 halves[2];
    memcpy(halves, this, sizeof halves);
    constexpr Int4 kCoordinateMask{-1, -1, -1, 0};
    return {reinterpret_cast<Float4>(halves[0] & kCoordinateMask),
            reinterpret_cast<Float4>(halves[1] & kCoordinateMask)};
  }
};

}  // namespace tiletrace
