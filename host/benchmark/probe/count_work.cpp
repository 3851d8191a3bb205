#include "host/benchmark/probe/count_work.h"

#include "host/device/cpu/simd_box_test.h"
#include "renderer/integrator/wavefront.h"

namespace tiletrace {
namespace {

// Emulating the GPU's box test is 30 times slower, and adds under 0.1% node visits in interiors.
template <Query kQuery>
Hit trace_and_count(const SceneView& scene, const Ray& ray, RayWork& work) {
  TraversalStack<kAllFeatures> stack;
  Traversal<kAllFeatures, kQuery, SimdBoxTest> traversal;
  traversal.start(ray, scene.root_node);
  ++work.ray_count;
  do {
    if (traversal.has_primitives()) {
      traversal.visit_primitive(scene, stack);
      ++work.primitive_count;
    } else {
      traversal.visit_node(scene, stack);
      ++work.node_count;
    }
  } while (traversal.advance(stack));
  return traversal.get_hit();
}

}  // namespace

TraversalWork count_traversal_work(const SceneData& scene, const FrameSettings& frame, bool is_gpu,
                                   uint32_t path_count) {
  const SceneView view = scene.get_host_view();
  const CameraView camera = make_camera_view(frame);
  const Region& region = frame.region;
  TraversalWork work{path_count};
  for (uint32_t i = 0; i < path_count; ++i) {
    const uint32_t x = region.x + hash(i, 1) % region.width;
    const uint32_t y = region.y + hash(i, 2) % region.height;
    const Sampler sampler{get_pixel_seed(frame.seed, x, y), i};
    Path path = start_path(frame.path_settings, camera, x, y, sampler);
    bool continues = !is_gpu || view.floor.kind != FloorKind::None ||
                     may_intersect(view.bounds, {path.origin, path.direction});
    while (continues) {
      const Hit hit =
          trace_and_count<Query::Closest>(view, {path.origin, path.direction}, work.path_rays);
      const Bounce bounce = shade_hit<kAllFeatures>(view, frame.path_settings, path, hit, sampler);
      if (bounce.casts_shadow_ray) {
        trace_and_count<Query::Any>(view, bounce.shadow_ray, work.shadow_rays);
      }
      continues = bounce.continues;
    }
  }
  return work;
}

}  // namespace tiletrace
