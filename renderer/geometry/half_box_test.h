// The GPU's test of a ray against a node's eight boxes, two at a time in half precision.
//
// Distances are relative to the ray's entry into the node, in units of its longest slab. A half
// then resolves 1/8 of a grid step, which kBoxMargin covers, so the test is conservative.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/math/half_pair.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

class HalfBoxTest {
 public:
  TT_FUNC void set_ray(Vec3 origin, Vec3 inverse_direction) {
    origin_ = origin;
    inverse_direction_ = inverse_direction;
    near_x_ = inverse_direction.x < 0 ? kHighPlanes : kLowPlanes;
    near_y_ = inverse_direction.y < 0 ? kHighPlanes : kLowPlanes;
    near_z_ = inverse_direction.z < 0 ? kHighPlanes : kLowPlanes;
  }

  // Returns a mask with all four bits set for each slot that the ray misses.
  TT_FUNC uint32_t get_missed_slots(const WideNode& node, float t_max) const {
    const Vec3 step = get_grid_steps(node) * inverse_direction_;
    const Vec3 base = (node.origin - origin_) * inverse_direction_;
    const float t_entry = max(max_component(madd(step - abs(step), 127.5F, base)), 0.0F);
    // The scale need only approximate 1 / (512 * longest step), so subtracting exponents suffices.
    const float scale = uint_as_float(0x7A800000U - float_as_uint(max_component(abs(step))));
    const float shift = -t_entry * scale;
    // Bounds the single-precision rounding of the distances, plus the smallest subnormal half.
    const float error_bound = fmaf(shift, -0x1p-20F, 0x1p-23F);
    const Vec3 near = madd(base, scale, splat(shift));
    // A plane's byte is read as a subnormal half, which is 2^-24 of its value.
    const Vec3 slope = step * (scale * 0x1p24F);

    const HalfPair slope_xy = make_half_pair(slope.x, slope.y);
    const float t_limit = fmaf(fmaf(t_max, scale, shift + error_bound), 1.002F, kTMaxMargin / 512);
    const HalfPair slope_z_t_max = make_half_pair(slope.z, t_limit);
    const Axis x{broadcast_low(slope_xy), make_half_pair(near.x, near.x + error_bound), near_x_};
    const Axis y{broadcast_high(slope_xy), make_half_pair(near.y, near.y + error_bound), near_y_};
    const Axis z{broadcast_low(slope_z_t_max), make_half_pair(near.z, near.z + error_bound),
                 near_z_};

    const auto get_overlap = [&](int pair) {
      const uint32_t px = node.planes[0][pair];
      const uint32_t py = node.planes[1][pair];
      const uint32_t pz = node.planes[2][pair];
      return subtract_halves(
          min_halves(x.get_t_exit(px), y.get_t_exit(py), z.get_t_exit(pz),
                     broadcast_high(slope_z_t_max)),
          max_halves_or_zero(x.get_t_enter(px), y.get_t_enter(py), z.get_t_enter(pz)));
    };
    const uint32_t even = permute_bytes(get_overlap(0), get_overlap(1), kSignsOfHalves);
    const uint32_t odd = permute_bytes(get_overlap(2), get_overlap(3), kSignsOfHalves);
    return (even & 0x0F0F0F0FU) | (odd & 0xF0F0F0F0U);
  }

 private:
  // Selectors for permute_bytes.
  static constexpr uint32_t kLowPlanes = 0x4240;
  static constexpr uint32_t kHighPlanes = 0x4341;
  static constexpr uint32_t kSignsOfHalves = 0xFDB9;

  struct Axis {
    HalfPair slope;
    HalfPair offsets;  // for near planes, and for far ones
    uint32_t near_planes;

    TT_FUNC HalfPair get_t_enter(uint32_t planes) const {
      return fma_halves(permute_bytes(planes, 0, near_planes), slope, broadcast_low(offsets));
    }
    TT_FUNC HalfPair get_t_exit(uint32_t planes) const {
      const uint32_t far_planes = kLowPlanes + kHighPlanes - near_planes;
      return fma_halves(permute_bytes(planes, 0, far_planes), slope, broadcast_high(offsets));
    }
  };

  Vec3 origin_;
  Vec3 inverse_direction_;
  uint32_t near_x_, near_y_, near_z_;
};

}  // namespace tiletrace
