// Traces passes on TBB.
#pragma once

#include <span>

#include "renderer/integrator/pass_arrays.h"

namespace tiletrace {

void trace_passes_on_cpu(const SceneView& scene, std::span<const PassView> views,
                         std::span<const PassArray> arrays);

}  // namespace tiletrace
