// One thread per pixel. Passes trace few rays, so one variant serves every scene.
#include "renderer/geometry/half_box_test.h"
#include "renderer/integrator/pass_arrays.h"

namespace tiletrace {

extern "C" __global__ void trace_passes(const __grid_constant__ PassLaunch launch) {
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < launch.pixel_count) write_pass_arrays<HalfBoxTest>(launch, index);
}

}  // namespace tiletrace
