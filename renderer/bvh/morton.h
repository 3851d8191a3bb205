// The stages that turn references into clusters in Morton order.
#pragma once

#include "renderer/bvh/reference.h"

namespace tiletrace {

// Marks a subtree that is one reference. The other bits are the reference's index.
constexpr uint32_t kLeafFlag = 1U << 31;

// A subtree that has no parent yet.
struct alignas(32) Cluster {
  Box bounds;
  uint32_t subtree;  // a binary node's index, or kLeafFlag and a reference's index
};

// Moves bit i of the low 21 bits to bit 3 * i.
TT_FUNC uint64_t spread_bits(uint64_t x) {
  x = (x | (x << 32)) & 0x001F00000000FFFFU;
  x = (x | (x << 16)) & 0x001F0000FF0000FFU;
  x = (x | (x << 8)) & 0x100F00F00F00F00FU;
  x = (x | (x << 4)) & 0x10C30C30C30C30C3U;
  return (x | (x << 2)) & 0x1249249249249249U;
}

struct ComputeMortonCodes {
  const PlocReference* references;
  const Box* total_bounds;
  uint64_t* codes;
  uint32_t* indices;

  TT_FUNC void operator()(uint32_t i) const {
    const MortonGrid grid(*total_bounds);
    const Vec3 center = get_center(references[i].bounds);
    codes[i] = (spread_bits(grid.get_cell(center, 0)) << 2) |
               (spread_bits(grid.get_cell(center, 1)) << 1) | spread_bits(grid.get_cell(center, 2));
    indices[i] = i;
  }
};

struct MakeClusters {
  const PlocReference* references;
  const uint32_t* order;
  Cluster* clusters;

  TT_FUNC void operator()(uint32_t i) const {
    clusters[i] = {references[order[i]].bounds, kLeafFlag | order[i]};
  }
};

}  // namespace tiletrace
