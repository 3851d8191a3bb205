// Views with their own object transforms share one scene. Each has a top-level tree, instances and
// local lights that follow the scene's own in the same arrays.
#pragma once

#include <cstdint>

namespace tiletrace {

// Zeros select the scene's own transforms.
struct ViewOffsets {
  uint32_t root_node = 0;    // index into SceneView::nodes
  uint32_t first_light = 0;  // index into Lights::local, tree and view_leaves
};

}  // namespace tiletrace
