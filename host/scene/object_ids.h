// The ids of the object pass. An instance or a world-space sphere has its own id, except that all
// those of a placed model share one.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

struct ObjectIds {
  std::vector<uint32_t> ids;    // of each instance, then of each world-space sphere; from 1
  std::vector<uint32_t> nodes;  // by id - 1; kInvalidIndex for a removed instance
};

// Ids are consecutive, in the order of the instances.
ObjectIds assign_object_ids(const Scene& scene);

}  // namespace tiletrace
