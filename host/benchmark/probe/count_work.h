// Counts traversal steps by tracing a random subset of a frame's paths on the host, with the code
// that the devices run. The kernels therefore need no counters.
#pragma once

#include "host/device/scene_data.h"
#include "host/render/frame_settings.h"

namespace tiletrace {

struct RayWork {
  uint64_t ray_count = 0;
  uint64_t node_count = 0;
  uint64_t primitive_count = 0;  // triangles, spheres and instances
};

struct TraversalWork {
  uint64_t path_count = 0;
  RayWork path_rays;
  RayWork shadow_rays;
};

// With `is_gpu`, camera rays that miss the scene's bounds are culled, as on a GPU.
TraversalWork count_traversal_work(const SceneData& scene, const FrameSettings& frame, bool is_gpu,
                                   uint32_t path_count);

}  // namespace tiletrace
