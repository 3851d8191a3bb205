#include "host/device/cpu/cpu_passes.h"

#include "host/device/cpu/simd_box_test.h"
#include "host/support/parallel.h"

namespace tiletrace {

void trace_passes_on_cpu(const SceneView& scene, std::span<const PassView> views,
                         std::span<const PassArray> arrays) {
  const PassLaunch launch = make_pass_launch(scene, views, arrays);
  for_each_index(launch.pixel_count, 256,
                 [&](size_t i) { write_pass_arrays<SimdBoxTest>(launch, i); });
}

}  // namespace tiletrace
