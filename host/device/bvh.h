// A wide BVH in host memory, as every builder returns it.
#pragma once

#include "host/support/array.h"
#include "renderer/math/ray.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

struct Bvh {
  Array<WideNode> nodes;              // node 0 is the root
  Array<uint32_t> primitive_indices;  // in leaf order; spatial splits cause duplicates
  Box bounds;
};

enum class BvhBuilder : uint8_t {
  SpatialSplits,  // on the CPU; gives the trees that trace fastest
  Ploc,           // on the rendering device; takes the least time
};

}  // namespace tiletrace
