// Makes small test scenes use instances.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// A shape with a sphere is never copied into world space. This one is too small to affect a test.
inline void force_instancing(Scene& scene, Shape& shape) {
  shape.spheres.push_back({{0, 0, 0}, 1e-6F, static_cast<uint32_t>(scene.materials.size())});
  scene.materials.emplace_back();
}

}  // namespace tiletrace
