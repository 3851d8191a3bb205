// The stages that split large triangles with loose boxes into several references, at the planes of
// the Morton grid (Karras and Aila 2013, "Fast Parallel Construction of High-Quality BVHs").
#pragma once

#include "renderer/bvh/reference.h"

namespace tiletrace {

// The arguments of both stages.
struct SplitInput {
  const Primitive* primitives;
  uint32_t primitive_count;
  const Box* total_bounds;
  uint32_t* split_offsets;  // split counts, then their prefix sums, with one extra entry
};

// Within 7%, and unlike cbrtf identical on every device. `x` must not be negative.
TT_FUNC float approximate_cube_root(float x) {
  return uint_as_float(float_as_uint(x) / 3 + 0x2A555555U);
}

struct CountSplits : SplitInput {
  static constexpr float kSplitDensity = 500;
  static constexpr uint32_t kMaxSplitCount = 255;

  // If the counts' sum exceeds the budget, a second call multiplies them by this factor.
  float budget_scale;

  TT_FUNC void operator()(uint32_t i) const {
    const uint32_t count = i < primitive_count ? get_split_count(primitives[i]) : 0;
    split_offsets[i] = to_word(to_float(count) * budget_scale);
  }

  // Grows with the box's excess area, and with the coarseness of the plane that crosses it.
  TT_FUNC uint32_t get_split_count(Primitive primitive) const {
    const PrimitiveKind kind = get_kind(primitive.rows[0]);
    const Box bounds = compute_valid_bounds(primitive);
    if (!is_triangle(kind) || is_empty(bounds)) return 0;
    const Triangle t = get_vertices(primitive);
    // Four times the area of a tight box. Splitting tighter ones, such as walls, adds node visits.
    const float max_area = dot(abs(cross(t.b - t.a, t.c - t.a)), splat(2));
    const float excess = (get_half_area(bounds) - max_area) / get_half_area(*total_bounds);
    if (!(excess > 0)) return 0;
    const uint32_t spacing = MortonGrid(*total_bounds).find_coarsest_plane(bounds).spacing;
    const float coarseness = to_float(spacing) / (1U << (MortonGrid::kAxisBits - 1));
    const float count = kSplitDensity * approximate_cube_root(min(excess, 1.0F) * coarseness);
    // The second limit keeps the counts' sum within 32 bits.
    return min(to_word(count), min(kMaxSplitCount, kInvalidIndex / primitive_count));
  }
};

// Runs for each reference. Those of primitive i start at index i + split_offsets[i].
struct MakeSplitReferences : SplitInput {
  const PlocReference* unsplit;
  PlocReference* references;

  TT_FUNC void operator()(uint32_t i) const {
    const uint32_t primitive = find_primitive(i);
    uint32_t part_index = i - primitive - split_offsets[primitive];
    uint32_t part_count = split_offsets[primitive + 1] - split_offsets[primitive] + 1;
    Box bounds = unsplit[primitive].bounds;
    while (part_count > 1) {
      const MortonGrid::Plane plane = MortonGrid(*total_bounds).find_coarsest_plane(bounds);
      if (plane.spacing == 0) break;
      const Triangle triangle = get_vertices(primitives[primitive]);
      const Box left = clip_triangle(triangle, bounds, plane, true);
      const Box right = clip_triangle(triangle, bounds, plane, false);
      const float left_size = max_component(left.high - left.low);
      const float fraction = left_size / (left_size + max_component(right.high - right.low));
      const uint32_t left_count =
          to_word(clamp(fmaf(to_float(part_count), fraction, 0.5F), 1, to_float(part_count - 1)));
      const bool is_left = part_index < left_count;
      bounds = is_left ? left : right;
      part_index -= is_left ? 0 : left_count;
      part_count = is_left ? left_count : part_count - left_count;
    }
    references[i] = {bounds, primitive};
  }

  TT_FUNC uint32_t find_primitive(uint32_t reference_index) const {
    uint32_t begin = 0;
    for (uint32_t end = primitive_count; end - begin > 1;) {
      const uint32_t middle = (begin + end) / 2;
      (middle + split_offsets[middle] <= reference_index ? begin : end) = middle;
    }
    return begin;
  }

  // Returns bounds of the triangle's part inside `box` and on one side of the plane.
  TT_FUNC static Box clip_triangle(const Triangle& t, const Box& box, MortonGrid::Plane plane,
                                   bool is_left) {
    Box part;
    const auto add_edge = [&](Vec3 from, Vec3 to) {
      const float from_offset = from[plane.axis] - plane.position;
      const float to_offset = to[plane.axis] - plane.position;
      if (is_left ? from_offset <= 0 : from_offset >= 0) part = merge(part, from);
      if ((from_offset < 0) == (to_offset < 0)) return;
      const Vec3 point = mix(from, to, from_offset / (from_offset - to_offset));
      const Vec3 error =
          madd(abs(to - from), 8 * kMachineEpsilon, abs(point) * (2 * kMachineEpsilon));
      part = merge(part, {point - error, point + error});
    };
    add_edge(t.a, t.b);
    add_edge(t.b, t.c);
    add_edge(t.c, t.a);
    // Clamping keeps the result valid even if the part lies outside the box.
    const auto clamp_point = [&](Vec3 point) { return min(max(point, box.low), box.high); };
    const auto move_to_plane = [&](Vec3 point) {
      return Vec3{plane.axis == 0 ? plane.position : point.x,
                  plane.axis == 1 ? plane.position : point.y,
                  plane.axis == 2 ? plane.position : point.z};
    };
    const Vec3 low = clamp_point(part.low);
    const Vec3 high = clamp_point(part.high);
    return is_left ? Box{low, move_to_plane(high)} : Box{move_to_plane(low), high};
  }
};

}  // namespace tiletrace
