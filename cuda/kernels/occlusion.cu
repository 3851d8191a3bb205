// Traces shadow rays in scenes with transmissive surfaces, and lists those that attenuate_shadows
// must finish. Built once for each FEATURES in CMakeLists.txt.
#include "cuda/kernels/trace_queue.cuh"

namespace tiletrace {

struct AttenuatedShadowRays : ShadowRays {
  __device__ Ray load_ray(const Wavefront& wave, uint32_t queue_slot) {
    slot = queue_slot;
    return ShadowRays::load_ray(wave, slot);
  }

  __device__ void store_result(const Wavefront& wave, const Hit& hit) const {
    if (needs_transmittance(hit, get_shadow_media(wave, slot))) {
      get_attenuated_slots(wave)[atomicAdd(&wave.counters[1].attenuated_ray_count, 1)] = slot;
    } else {
      ShadowRays::store_result(wave, hit);
    }
  }

  uint32_t slot;
};

extern "C" __global__ void trace_shadows(const __grid_constant__ Wavefront wave) {
  trace_queue<FEATURES, AttenuatedShadowRays>(wave);
}

}  // namespace tiletrace
