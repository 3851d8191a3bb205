// Traces a queue's paths to completion in one kernel. It handles the few paths that remain after
// the wavefront kernels, and all paths of scenes so small that queue traffic would dominate. Built
// once for each FEATURES in CMakeLists.txt.
#include "cuda/kernels/warp.cuh"
#include "renderer/geometry/half_box_test.h"
#include "renderer/integrator/megakernel.h"

namespace tiletrace {

extern "C" __global__ void follow_paths(const __grid_constant__ Wavefront wave) {
  const Warp warp;
  WorkQueueCursor cursor(PathRays::get_cursor(wave), PathRays::get_count(wave));
  QueuedPath entry;
  Vec4 sample;
  uint32_t ray_count = 0;
  bool active = false;
  do {
    const uint32_t slot = cursor.dequeue(warp, !active);
    if (slot != kInvalidIndex) {
      entry = read_path<FEATURES>(wave, slot);
      sample = entry.path.segment_index == 0 ? Vec4{} : read_entry(wave.radiance, entry.path_index);
      active = true;
    }
    if (active) {
      const SceneView& scene = get_path_scene<FEATURES>(wave, entry.path_index);
      active = trace_and_shade_bounce<FEATURES, HalfBoxTest>(
          scene, wave.settings, entry.path, get_sampler(wave, entry.path_index), sample, ray_count,
          get_wireframe_camera<FEATURES>(wave, entry.path_index));
      if (!active) write_entry(wave.radiance, entry.path_index, sample);
    }
  } while (!cursor.is_exhausted() || warp.ballot(active) != 0);

  // The rays are counted as if they had been queued for the next bounce.
  ray_count = __reduce_add_sync(warp.member_mask, ray_count);
  if (Warp::is_leader() && ray_count != 0) atomicAdd(&wave.counters[1].path_count, ray_count);
}

}  // namespace tiletrace
