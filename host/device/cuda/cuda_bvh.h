// Builds a BVH on the GPU, from and to host memory.
#pragma once

#include <span>

#include "cuda/runtime.h"
#include "host/device/bvh.h"
#include "renderer/scene/primitive.h"

namespace tiletrace {

// The GPU's context must be current. A null `pool` selects cudaMalloc.
Bvh build_bvh_on_gpu(std::span<const Primitive> primitives, cudaMemPool_t pool);

}  // namespace tiletrace
