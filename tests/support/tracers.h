// The traversal loops and box tests of both devices. The GPU's box test is emulated with bitwise
// identical results.
#pragma once

#include <vector>

#include "host/device/cpu/ray_caster.h"
#include "renderer/geometry/half_box_test.h"
#include "renderer/geometry/traversal.h"

namespace tiletrace {

struct Tracer {
  const char* name;
  Hit (*closest)(const SceneView&, const Ray&);
  Hit (*any)(const SceneView&, const Ray&);
};

template <class BoxTest>
constexpr Tracer make_tracer(const char* name) {
  return {name, trace_ray<kTraversalFeatures, Query::Closest, BoxTest>,
          trace_ray<kTraversalFeatures, Query::Any, BoxTest>};
}

template <Query kQuery>
std::vector<Hit> cast_rays(const SceneView& scene, const std::vector<Ray>& rays) {
  std::vector<Vec4> origins(rays.size() + kLaneCount);
  std::vector<Vec4> directions(origins.size());
  for (size_t i = 0; i < rays.size(); ++i) {
    origins[i] = with_w(rays[i].origin, 0);
    directions[i] = with_w(rays[i].direction, rays[i].t_max);
  }
  std::vector<Hit> hits(rays.size());
  const RayQueue queue{origins.data(), directions.data(), static_cast<uint32_t>(rays.size())};
  RayCaster<kTraversalFeatures, kQuery>(scene, queue, hits.data()).run();
  return hits;
}

template <Query kQuery>
Hit cast_single_ray(const SceneView& scene, const Ray& ray) {
  return cast_rays<kQuery>(scene, {ray})[0];
}

constexpr Tracer kTracers[] = {
    make_tracer<HalfBoxTest>("GPU"),
    make_tracer<SimdBoxTest>("CPU"),
    {"CPU queue", cast_single_ray<Query::Closest>, cast_single_ray<Query::Any>}};

}  // namespace tiletrace
