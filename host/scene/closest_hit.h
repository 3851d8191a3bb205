// Casts one ray into a scene that has no BVH yet.
#pragma once

#include "host/scene/scene.h"
#include "renderer/math/ray.h"

namespace tiletrace {

// Returns t at the closest intersection, ignoring materials, or the ray's t_max on a miss.
float find_closest_hit_t(const Scene& scene, const Ray& ray);

}  // namespace tiletrace
