// Reads GPU memory that another library may own.
#pragma once

#include <cstddef>
#include <span>

namespace tiletrace {

// Copies on the legacy default stream of the GPU's primary context, after the work that is queued
// there. Blocks until the copy is complete. Thread-safe.
void copy_from_gpu(int gpu_index, const std::byte* source, std::span<std::byte> destination);

}  // namespace tiletrace
