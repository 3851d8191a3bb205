// The instances that have another transform in each view of a render.
#pragma once

#include <span>
#include <vector>

#include "host/scene_build/lights.h"

namespace tiletrace {

struct MovedInstance {
  uint32_t index;                       // into SceneData::instances
  std::span<const Transform> to_world;  // by view
  Box shape_bounds;
  const Emitters* emitters;
};

// Each view has a copy of every moved instance, and its own top-level tree.
struct ViewInstances {
  uint32_t view_count = 0;
  std::vector<MovedInstance> moved;  // in ascending order of their indices
  uint32_t first_copy = 0;           // in SceneData::instances

  uint32_t get_copy_index(uint32_t view, size_t moved_index) const {
    return first_copy + view * moved.size() + moved_index;
  }
};

// Appends the local lights and the light tree of each view to the scene's, sets first_light in
// `offsets`, and extends emitter_bounds. `sources` is the output of build_lights. Returns false,
// with an unspecified part appended, if the views cannot have their own lights: when they would
// take too much memory, or when a transform changes whether an instance is sampled as a light.
bool add_view_lights(const ViewInstances& views, std::vector<LightSource> sources,
                     std::span<ViewOffsets> offsets, SceneData& scene_data);

}  // namespace tiletrace
