// The BVH's node: eight children's boxes on a grid of 256 steps, in 80 bytes. It follows Ylitie,
// Karras and Laine 2017, with a layout that lets the GPU test two children per instruction.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

// Bit i of a slot index is set if the child lies toward the positive end of axis i. Masks have one
// nibble per slot: the top bit for an inner node, or one lower bit per primitive of a leaf.
constexpr uint32_t kInnerBits = 0x88888888U;
constexpr uint32_t kPrimitiveBits = ~kInnerBits;
constexpr uint32_t kMaxLeafSize = 3;

// Padding of each box, in grid steps. It covers three half-precision roundings of 1/8 step each.
constexpr float kBoxMargin = 0.4F;

// A computed t can precede its primitive's box by a few ulps of the primitive's extent, which
// kBoxMargin does not cover on a node's flat axis. Box tests therefore extend t_max by this many of
// the node's longest step along the ray. That suffices for primitives of about 4,000 times the
// node's size, which spatial splits can produce.
constexpr float kTMaxMargin = 0.25F;

// The builder keeps every tree within this depth.
constexpr uint32_t kMaxTreeDepth = 32;

struct alignas(16) WideNode {
  Vec3 origin;
  uint32_t steps_xy;  // as a float, the x step; shifted left by 16, the y step
  float step_z;
  // Children and primitives are stored in slot order. Each base index is the first index minus 1.
  uint32_t child_base_index;
  uint32_t primitive_base_index;
  uint32_t slots;
  // For each axis and lane, two bytes: the box's low and high plane.
  uint32_t planes[3][4];
};

// This order of the planes minimizes the instructions that assemble the hit mask.
TT_FUNC constexpr uint32_t get_lane_slot(uint32_t lane) { return 2 * (lane & 3) + (lane >> 2); }

TT_FUNC Vec3 get_grid_steps(const WideNode& node) {
  return {uint_as_float(node.steps_xy), uint_as_float(node.steps_xy << 16), node.step_z};
}

}  // namespace tiletrace
