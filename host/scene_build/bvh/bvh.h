// Builds the wide BVH that both devices traverse. The result does not depend on thread timing.
#pragma once

#include <functional>

#include "host/device/cpu/ploc.h"

namespace tiletrace {

// Builds with spatial splits. The tree omits degenerate triangles, so no refit can make them
// visible. An instance must hold its bounds in vertices 1 and 2.
Bvh build_bvh(std::span<const Primitive> primitives);

// A thread-safe function with the contract of build_bvh or of Device::build_bvh.
using BuildBvhFunction = std::function<Bvh(std::span<const Primitive>)>;

}  // namespace tiletrace
