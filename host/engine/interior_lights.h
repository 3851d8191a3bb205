// Detects subjects that the environment cannot reach, and places point lights around them.
#pragma once

#include "host/device/scene_data.h"
#include "host/render/frame_settings.h"

namespace tiletrace {

// The fraction of the studio's direct light that geometry does not block from the surfaces in the
// frame. The measurement ends after a few rays if its estimate exceeds `early_exit_fraction`.
float measure_studio_visibility(const SceneData& scene_data, const FrameSettings& frame,
                                float early_exit_fraction = 1);

// Returns point lights in the free space in front of the surfaces that the frames show. Their
// direct light alone is a normal exposure.
std::vector<PunctualLight> place_interior_lights(const SceneData& scene_data,
                                                 std::span<const FrameSettings> frames);

}  // namespace tiletrace
