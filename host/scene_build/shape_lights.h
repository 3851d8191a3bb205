// The light tree of an instanced shape, and the leaves that stand for its instances.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "host/scene_build/light_tree.h"
#include "renderer/scene/scene_view.h"

namespace tiletrace {

// All members are in object space.
struct ShapeLights {
  std::vector<LightSource> sources;  // in tree order
  std::vector<LightNode> tree;
  Box box;
  Vec3 axis{0, 0, 0};  // the normal, if all sources are one-sided and share it; otherwise zero
  float intensity = 0;
  Vec3 normal_moments[3] = {};  // the mean of normal * normal^T, weighted by intensity
};

// Returns the sources with a positive intensity. The others are not sampled as lights.
std::vector<LightSource> select_sampled_sources(std::span<const LightSource> sources);

ShapeLights build_shape_lights(std::span<const LightSource> sources);

// The world-space bounds on the emission of one instance, with `leaf` as its light.
LightSource make_instance_source(const ShapeLights& shape, const DeviceInstance& instance,
                                 const Light& leaf);

// For a result of make_instance_source.
inline bool is_sampled(const LightSource& source) {
  return source.intensity > 0 && std::isfinite(source.intensity);
}

}  // namespace tiletrace
