// Calls into the driver API, for what the runtime API lacks.
#pragma once

#include <cuda.h>

#include "cuda/runtime.h"

// Resolves the function at its first call, so that the program starts without a driver.
#define DRIVER(name)                                                                       \
  ([] {                                                                                    \
    static auto* entry = reinterpret_cast<decltype(name)*>(cuda::find_entry_point(#name)); \
    return entry;                                                                          \
  }())

namespace tiletrace::cuda {

void* find_entry_point(const char* name);

// Both APIs use the same error codes.
inline void check(CUresult result, const char* action) {
  check(static_cast<cudaError_t>(result), action);
}

}  // namespace tiletrace::cuda
