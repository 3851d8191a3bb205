// Builds and refits BVHs on the GPU. The trees are bitwise identical to those of the host's
// build_ploc_bvh and refit_bvh.
//
// All pointers are device pointers. The work runs on `stream`, and is complete on return. Scratch
// memory comes from `pool`, or from cudaMalloc if that is null.
#pragma once

#include "cuda/runtime.h"
#include "renderer/bvh/bvh_storage.h"

namespace tiletrace::cuda {

// Returns the tree's bounds. The peak scratch memory is about 190 bytes per leaf entry.
Box build_ploc_bvh(const Primitive* primitives, uint32_t primitive_count, TriangleSplits splits,
                   const AllocateBvhStorage& allocate_storage, cudaMemPool_t pool,
                   cudaStream_t stream);

// Copies `primitives`, which are in the order of the builder's input, to the tree's leaves, and
// recomputes its boxes. Returns its bounds.
Box refit_bvh(const Primitive* primitives, const BvhStorage& tree, cudaMemPool_t pool,
              cudaStream_t stream);

}  // namespace tiletrace::cuda
