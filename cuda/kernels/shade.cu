// Shades a queue of hits. Built once for each FEATURES in CMakeLists.txt.
#include "cuda/kernels/warp.cuh"

namespace tiletrace {

// The kernel's occupancy is too low to hide DRAM latency.
__device__ void prefetch_entry(const Wavefront& wave, uint32_t slot) {
  const auto prefetch = [](const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
  };
  prefetch(wave.paths.origins + slot);
  prefetch(wave.paths.directions + slot);
  prefetch(wave.paths.throughputs + slot);
  prefetch(wave.hits + slot);
}

extern "C" __global__ void shade_paths(const __grid_constant__ Wavefront wave) {
  const Warp warp;
  const uint32_t path_count = wave.counters[0].path_count;
  for (uint32_t first_slot = blockIdx.x * blockDim.x; first_slot < path_count;
       first_slot += gridDim.x * blockDim.x) {
    const uint32_t slot = first_slot + threadIdx.x;
    const uint32_t next_slot = slot + gridDim.x * blockDim.x;
    if (next_slot < path_count) prefetch_entry(wave, next_slot);
    QueuedPath entry;
    Bounce bounce;
    if (slot < path_count) {
      const SceneView& scene =
          get_path_scene<FEATURES>(wave, get_path_index(wave.paths.origins, slot));
      bounce = shade_queued_path<FEATURES>(wave, scene, slot, entry);
    }
    const QueueSlots slots =
        reserve_slots(warp, wave.counters + 1, bounce.continues, bounce.casts_shadow_ray);
    if (bounce.continues) write_path(wave.next_paths, slots.path, entry);
    if (bounce.casts_shadow_ray)
      write_shadow_ray(wave.shadows, slots.shadow_ray, bounce, entry.path_index);
  }
}

}  // namespace tiletrace
