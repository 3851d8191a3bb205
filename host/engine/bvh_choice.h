// Chooses the builder of each static BVH by the expected time of building and rendering together.
#pragma once

#include "host/engine/render_context.h"
#include "host/render/frame_settings.h"
#include "host/scene_build/bvh/bvh.h"

namespace tiletrace {

struct BvhWorkload {
  size_t primitive_count = 0;
  uint32_t thread_count = 1;
  double render_seconds = 0;   // on a GPU
  double startup_seconds = 0;  // until the GPU is open; a build on the CPU overlaps them
};

// For a render on a GPU.
BvhBuilder choose_bvh_builder(const BvhWorkload& workload);

double estimate_gpu_render_seconds(std::span<const FrameSettings> frames,
                                   const RenderOptions& options);

// The function calls `builder` if that is set, and otherwise chooses one for each tree.
BuildBvhFunction make_bvh_function(const RenderContext& context, std::optional<BvhBuilder> builder,
                                   double render_seconds);

}  // namespace tiletrace
