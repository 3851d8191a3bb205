// The parallel BVH builder and the refit, on the CPU. The trees are identical to the GPU's.
#pragma once

#include <span>

#include "host/device/bvh.h"
#include "renderer/bvh/bvh_storage.h"

namespace tiletrace {

// Builds a tree into the caller's arrays, leaf entries included. Returns its bounds.
Box build_ploc_bvh(std::span<const Primitive> primitives, TriangleSplits splits,
                   const AllocateBvhStorage& allocate_storage);

// As Device::build_bvh.
Bvh build_ploc_bvh(std::span<const Primitive> primitives);

// Copies `primitives`, which are in the order of the builder's input, to the leaves of either
// builder's tree, and recomputes its boxes. Returns its bounds.
Box refit_bvh(std::span<const Primitive> primitives, const BvhStorage& tree);

}  // namespace tiletrace
