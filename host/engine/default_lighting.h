// Adds as much default lighting to a built scene as its views need. See docs/lighting.md.
#pragma once

#include "host/engine/lighting_decision.h"
#include "host/engine/render_options.h"
#include "host/render/frame_settings.h"
#include "host/scene_build/scene_builder.h"

namespace tiletrace {

// `scene` is the result of apply_lighting, and `builder` has built it. Of the frames, only the
// cameras affect the decision. If the scene's own lights are negligible, an automatic camera
// becomes that of a scene without lights. `rotation_degrees` is --env-rotation plus any further
// rotation of the environment.
LightingDecision add_default_lighting(Scene& scene, SceneBuilder& builder,
                                      std::span<FrameSettings> frames, const RenderOptions& options,
                                      float rotation_degrees);

// The automatic camera that `scene` would get with an environment, if that may be another one.
std::optional<Camera> choose_studio_camera(Scene& scene, const RenderOptions& options);

}  // namespace tiletrace
