// Builds the tree that renderer/lights/light_tree.h traverses.
#pragma once

#include <span>
#include <vector>

#include "renderer/math/ray.h"
#include "renderer/scene/light.h"

namespace tiletrace {

// The light tree's input for one light.
struct LightSource {
  Light light;
  uint32_t emitter_number;  // kInvalidIndex for a punctual light or an instance
  Box box;
  Vec3 axis;        // of the emission hemisphere; zero for an omnidirectional light
  float intensity;  // the maximum over all directions
};

// Reorders `sources` into the order of the tree's leaves.
std::vector<LightNode> build_light_tree(std::span<LightSource> sources);

}  // namespace tiletrace
