// Combines a scene's views with the frames of its animation.
#pragma once

#include "host/batch/views.h"
#include "host/engine/render_engine.h"

namespace tiletrace {

// Replaces the plan's views by one entry for each image, ordered by time and then by view. Every
// frame has every view, or with --moving-camera the next one.
void add_animation_frames(ViewPlan& plan, const RenderEngine& engine,
                          const ViewOptions& view_options);

}  // namespace tiletrace
