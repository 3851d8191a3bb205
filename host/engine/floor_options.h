// Applies the options of the floor and of transparent glass to a scene.
#pragma once

#include "host/engine/render_options.h"

namespace tiletrace {

// The color of a shadow catcher, and of what glass shows in a transparent image.
Vec3 get_background_color(const RenderOptions& options);

// Whether the options make an image transparent by default.
bool implies_transparency(const RenderOptions& options);

// Sets Scene::floor and Scene::background, and returns whether either has changed. The first floor
// sets `subject` to the bounds that it is placed under, so later ones do not follow edits.
bool apply_floor_options(Scene& scene, const RenderOptions& options, std::optional<Box>& subject);

}  // namespace tiletrace
