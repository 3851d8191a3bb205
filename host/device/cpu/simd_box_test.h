// The CPU's test of a ray against a node's eight boxes, one in each SIMD lane.
#pragma once

#include <array>
#include <bit>

#include "host/device/cpu/lanes.h"
#include "renderer/math/ray.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

// Lookup tables for the rays of one octant. Lane i holds slot i ^ octant, so nearer slots have
// higher lane indices. The order is reversed for far-to-near traversal.
struct alignas(32) OctantTable {
  using Constants = std::array<uint32_t, kLaneCount>;
  Constants near_bytes[3];  // for raw::shuffle_bytes, by axis
  Constants far_bytes[3];
  Constants t_max_margins[3];          // the bits of kTMaxMargin, with the direction's sign
  Constants slot_shifts;               // each moves its slot's nibble to the top
  uint32_t nibbles[1U << kLaneCount];  // by lane mask: 0xF in the nibble of each slot
};

constexpr OctantTable make_octant_table(uint32_t octant, bool is_reversed) {
  constexpr uint32_t kOneByte = 0x80808000U;
  OctantTable table{};
  for (uint32_t stored_lane = 0; stored_lane < kLaneCount; ++stored_lane) {
    const uint32_t slot = get_lane_slot(stored_lane);
    const uint32_t lane = slot ^ octant ^ (is_reversed ? 7 : 0);
    for (uint32_t axis = 0; axis < 3; ++axis) {
      table.far_bytes[axis][lane] = kOneByte | (2 * stored_lane + (octant >> axis & 1));
      table.near_bytes[axis][lane] = table.far_bytes[axis][lane] ^ 1;
      const float margin = (octant >> axis & 1) != 0 ? kTMaxMargin : -kTMaxMargin;
      table.t_max_margins[axis][lane] = std::bit_cast<uint32_t>(margin);
    }
    table.slot_shifts[lane] = 28 - 4 * slot;
    for (uint32_t lane_mask = 0; lane_mask < 1U << kLaneCount; ++lane_mask) {
      table.nibbles[lane_mask] |= (lane_mask >> lane & 1) * 0xFU << (4 * slot);
    }
  }
  return table;
}

// Indexed by octant, plus 8 for the reversed order.
inline constexpr auto kOctantTables = [] {
  std::array<OctantTable, 16> tables{};
  for (uint32_t i = 0; i < tables.size(); ++i) tables[i] = make_octant_table(i % 8, i >= 8);
  return tables;
}();

// The fourth components of `origin` and `inverse_direction` must be finite.
inline Mask test_boxes(const WideNode& node, const OctantTable& table, const Vec4& origin,
                       const Vec4& inverse_direction, float t_max) {
  // Both halves of a register hold x, y and z, which makes broadcasting one of them cheap.
  using raw::load_duplicated;
  constexpr RawWords kGridSteps{0x03020100, 0x01008080, 0x07060504, 0x80808080,
                                0x03020100, 0x01008080, 0x07060504, 0x80808080};
  const RawFloats bases = (load_duplicated(&node.origin) - load_duplicated(&origin)) *
                          load_duplicated(&inverse_direction);
  const RawFloats steps =
      RawFloats(raw::shuffle_bytes(RawWords(load_duplicated(&node.steps_xy)), kGridSteps)) *
      load_duplicated(&inverse_direction);
  Floats t_enter = 0;
  Floats t_exit = 0;
  Floats t_limit = t_max;  // grows by kTMaxMargin of each axis's step, and so of the longest
  const auto clip_axis = [&]<int kAxis>(std::integral_constant<int, kAxis>) {
    const auto broadcast_axis = [](RawFloats a) {
      constexpr int k = kAxis;
      return Floats(__builtin_shufflevector(a, a, k, k, k, k, k + 4, k + 4, k + 4, k + 4));
    };
    const auto get_distances = [&](const OctantTable::Constants& byte_indices) {
      const Words planes = raw::shuffle_bytes(RawWords(load_duplicated(node.planes[kAxis])),
                                              std::bit_cast<RawWords>(byte_indices));
      return fmaf(to_float(planes), broadcast_axis(steps), broadcast_axis(bases));
    };
    t_enter = max(t_enter, get_distances(table.near_bytes[kAxis]));
    const Floats t_far = get_distances(table.far_bytes[kAxis]);
    t_exit = kAxis == 0 ? t_far : min(t_far, t_exit);
    const Floats margin = std::bit_cast<RawFloats>(table.t_max_margins[kAxis]);
    t_limit = fmaf(broadcast_axis(steps), margin, t_limit);
  };
  clip_axis(std::integral_constant<int, 0>());
  clip_axis(std::integral_constant<int, 1>());
  clip_axis(std::integral_constant<int, 2>());
  return t_enter <= min(t_exit, t_limit) * (1 + 0x1p-20F);  // the factor covers rounding
}

// For Traversal, which traces one ray at a time.
class SimdBoxTest {
 public:
  void set_ray(Vec3 origin, Vec3 inverse_direction) {
    origin_ = with_w(origin, 0);
    inverse_direction_ = with_w(inverse_direction, 0);
    table_ = &kOctantTables[get_octant(inverse_direction)];
  }

  // Sets all bits in the nibble of each slot that the ray misses.
  uint32_t get_missed_slots(const WideNode& node, float t_max) const {
    return ~table_
                ->nibbles[test_boxes(node, *table_, origin_, inverse_direction_, t_max).get_bits()];
  }

 private:
  Vec4 origin_;
  Vec4 inverse_direction_;
  const OctantTable* table_;
};

}  // namespace tiletrace
