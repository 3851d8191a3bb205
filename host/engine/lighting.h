// The environment options, and the studio environment.
#pragma once

#include "host/engine/render_options.h"

namespace tiletrace {

// Adds the studio's image to the scene, unless it has it, and returns an environment that uses it.
Environment add_studio_environment(Scene& scene, float strength = 1, float rotation_degrees = 0);

// 1 for a scene whose only emission, if any, is too weak to be intended as a light. It falls
// continuously to 0 for stronger emission.
float compute_min_studio_strength(const Scene& scene);

// Applies the environment options, and clears default_lighting if the scene then has an
// environment. A scene without lights gets the studio environment here, where it affects the
// automatic camera; add_default_lighting decides for the others. `environment_image` is the decoded
// environment file of the options, or null.
void apply_lighting(Scene& scene, const RenderOptions& options,
                    std::shared_ptr<const Bitmap> environment_image);

}  // namespace tiletrace
