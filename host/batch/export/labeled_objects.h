// The objects that a dataset annotates.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

struct LabeledObject {
  uint32_t id = 0;  // in the object pass
  std::string name;
  std::string category;
  uint32_t category_id = 0;
  Transform to_world;               // of its node; invertible
  Box bounds;                       // in the space of its node; not empty
  std::vector<uint32_t> instances;  // the visible ones
};

// The placed models. In a scene without any, every object is listed, with its name as its category.
// Hidden objects are omitted, and category ids are left at 0.
std::vector<LabeledObject> list_labeled_objects(const Scene& scene);

}  // namespace tiletrace
