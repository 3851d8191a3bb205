// Object transforms that differ between the views of one render.
#pragma once

#include <span>
#include <vector>

#include "renderer/math/transform.h"

namespace tiletrace {

// The world transform of one node in each view. Its descendants follow it, as in
// SceneEditor::set_transform, unless they have transforms of their own.
struct NodeTransforms {
  uint32_t node;
  std::span<const Transform> to_world;
};

// The world transforms of some nodes or instances in every view.
struct TransformTable {
  std::vector<uint32_t> indices;    // into Scene::nodes or Scene::instances
  std::vector<Transform> to_world;  // for each of `indices`, one entry per view
};

// The nodes that have NodeTransforms, their descendants, and the instances of both.
struct ViewTransforms {
  uint32_t view_count = 0;
  TransformTable nodes;
  TransformTable instances;
};

}  // namespace tiletrace
