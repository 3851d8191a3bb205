// Chooses the camera: the scene's, or one that frames the model, with the options applied.
#pragma once

#include "host/engine/render_options.h"

namespace tiletrace {

// Null if the camera is to frame the model automatically.
const Camera* find_scene_camera(const Scene& scene, const RenderOptions& options);

// Replaces --camera all with one camera, or with the automatic one if the scene has none.
RenderOptions select_camera(RenderOptions options, const Scene& scene, uint32_t index);

// `aspect` is the width of the frame divided by its height.
Camera choose_camera(const Scene& scene, const RenderOptions& options, float aspect);

}  // namespace tiletrace
