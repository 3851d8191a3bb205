// A ResultBuffer in a GPU's memory.
#pragma once

#include "cuda/result_pool.h"
#include "host/device/result_buffer.h"

namespace tiletrace {

// The buffer keeps `pool` alive. The GPU's context must be current.
std::shared_ptr<ResultBuffer> allocate_cuda_result(std::shared_ptr<cuda::ResultPool> pool,
                                                   int gpu_index, size_t size_bytes);

}  // namespace tiletrace
