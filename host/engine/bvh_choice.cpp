#include "host/engine/bvh_choice.h"

#include <tbb/task_arena.h>

namespace tiletrace {
namespace {

// Rough figures for an H100 and its host. They need only order the two builders.
constexpr double kCpuPrimitivesPerThreadSecond = 1.2e6;
constexpr double kGpuPrimitivesPerSecond = 50e6;  // including the copies in both directions
constexpr double kGpuPathsPerSecond = 1e9;
// Hundreds of small kernels, which may each wait for another scene's launch.
constexpr double kGpuBuildLatencySeconds = 0.03;
// The fraction by which PLOC's trees lengthen a render.
constexpr double kPlocRenderOverhead = 0.1;

bool should_build_on_gpu(const RenderContext& context, size_t primitive_count,
                         double render_seconds) {
  const BvhWorkload workload{primitive_count,
                             static_cast<uint32_t>(tbb::this_task_arena::max_concurrency()),
                             render_seconds, context.estimate_startup_seconds()};
  // The second condition waits for the device.
  return choose_bvh_builder(workload) == BvhBuilder::Ploc && context.get_device().get_info().is_gpu;
}

}  // namespace

BvhBuilder choose_bvh_builder(const BvhWorkload& workload) {
  const auto primitive_count = static_cast<double>(workload.primitive_count);
  const double cpu_seconds =
      primitive_count / (kCpuPrimitivesPerThreadSecond * workload.thread_count);
  const double gpu_seconds = workload.startup_seconds + kGpuBuildLatencySeconds +
                             primitive_count / kGpuPrimitivesPerSecond +
                             kPlocRenderOverhead * workload.render_seconds;
  return gpu_seconds < cpu_seconds ? BvhBuilder::Ploc : BvhBuilder::SpatialSplits;
}

double estimate_gpu_render_seconds(std::span<const FrameSettings> frames,
                                   const RenderOptions& options) {
  double seconds = 0;
  for (const FrameSettings& frame : frames) {
    const double path_count =
        static_cast<double>(get_pixel_count(frame.region)) * frame.sample_count;
    seconds += options.time_limit ? *options.time_limit : path_count / kGpuPathsPerSecond;
  }
  return seconds;
}

BuildBvhFunction make_bvh_function(const RenderContext& context, std::optional<BvhBuilder> builder,
                                   double render_seconds) {
  return [&context, builder, render_seconds](std::span<const Primitive> primitives) {
    const bool uses_ploc = builder
                               ? builder == BvhBuilder::Ploc
                               : should_build_on_gpu(context, primitives.size(), render_seconds);
    return uses_ploc ? context.get_device().build_bvh(primitives) : build_bvh(primitives);
  };
}

}  // namespace tiletrace
