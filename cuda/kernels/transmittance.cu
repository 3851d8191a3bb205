// Finishes the unoccluded shadow rays that cross a transmissive surface or start in a medium.
#include "renderer/geometry/half_box_test.h"
#include "renderer/integrator/wavefront.h"

namespace tiletrace {

extern "C" __global__ void attenuate_shadows(const __grid_constant__ Wavefront wave) {
  const uint32_t ray_count = wave.counters[1].attenuated_ray_count;
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < ray_count;
       i += gridDim.x * blockDim.x) {
    const uint32_t slot = get_attenuated_slots(wave)[i];
    const SceneView& scene =
        get_path_scene<FEATURES>(wave, get_path_index(wave.shadows.origins, slot));
    attenuate_shadow_ray<FEATURES, HalfBoxTest>(wave, scene, slot);
  }
}

}  // namespace tiletrace
