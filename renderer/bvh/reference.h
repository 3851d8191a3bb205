// The stages that turn primitives into references, the units that the builder sorts and clusters.
#pragma once

#include "renderer/bvh/primitive_bounds.h"

namespace tiletrace {

// A primitive, or its part inside `bounds`.
struct alignas(32) PlocReference {
  Box bounds;
  uint32_t primitive;
};

struct MakeReferences {
  const Primitive* primitives;
  PlocReference* references;

  // A degenerate triangle is sorted by its first vertex, because a refit may make it valid.
  TT_FUNC void operator()(uint32_t i) const {
    const Primitive primitive = primitives[i];
    const Box bounds = compute_valid_bounds(primitive);
    const Vec3 point = has_valid_coordinates(primitive) ? get_vertices(primitive).a : splat(0);
    references[i] = {is_empty(bounds) ? Box{point, point} : bounds, i};
  }
};

// One pass of the reduction of the references' bounds. `output` may equal `input`.
struct ReduceBounds {
  static constexpr uint32_t kFanIn = 16;

  const PlocReference* input;
  uint32_t input_count;
  PlocReference* output;
  uint32_t output_count;

  TT_FUNC void operator()(uint32_t i) const {
    Box bounds;
    for (uint32_t j = i; j < input_count; j += output_count) {
      bounds = merge(bounds, input[j].bounds);
    }
    output[i] = {bounds, 0};
  }
};

// The cubic cells of the Morton codes.
class MortonGrid {
 public:
  static constexpr uint32_t kAxisBits = 21;

  TT_FUNC explicit MortonGrid(const Box& bounds)
      : origin_(bounds.low),
        scale_(kMaxCell / max(max_component(bounds.high - bounds.low), 1e-30F)) {}

  TT_FUNC uint32_t get_cell(Vec3 point, int axis) const {
    return to_word(min((point[axis] - origin_[axis]) * scale_, kMaxCell));
  }

  struct Plane {
    int axis;
    float position;
    uint32_t spacing;  // of the planes of its level, in cells; 0 if no plane crosses the box
  };

  // Returns the plane of the coarsest level that crosses `box`.
  TT_FUNC Plane find_coarsest_plane(const Box& box) const {
    Plane plane{};
    for (int axis = 0; axis < 3; ++axis) {
      const uint32_t high_cell = get_cell(box.high, axis);
      const uint32_t difference = get_cell(box.low, axis) ^ high_cell;
      const uint32_t spacing = difference == 0 ? 0 : 1U << find_highest_bit(difference);
      if (spacing <= plane.spacing) continue;
      const float position = origin_[axis] + to_float(high_cell & ~(spacing - 1)) / scale_;
      plane = {axis, clamp(position, box.low[axis], box.high[axis]), spacing};
    }
    return plane;
  }

 private:
  static constexpr float kMaxCell = (1U << kAxisBits) - 1;

  Vec3 origin_;
  float scale_;
};

}  // namespace tiletrace
