// Optical flow: where the surface point of each pixel lies in the adjacent frames.
#pragma once

#include "host/render/frame_settings.h"
#include "host/scene/animator.h"
#include "renderer/integrator/passes.h"

namespace tiletrace {

// Makes the flow of `frame`, which shows view `index`, lead to the adjacent views, `time_step`
// seconds away. The views form a cycle.
void link_adjacent_views(FrameSettings& frame, std::span<const FrameSettings> views, size_t index,
                         double time_step);

// Completes the FlowPixels that a device has traced for `frame`. Only with an `animator` do objects
// move; `scene` must then be in the frame's pose. `frame_interval` is in seconds.
void add_optical_flow(std::span<PassPixel> pixels, const FrameSettings& frame, const Scene& scene,
                      const Animator* animator, double frame_interval);

}  // namespace tiletrace
