// Positions a camera of a given orientation so that its view contains the subject.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// In these functions, pose.origin is the target, and `window` is as from get_half_window.

// The distance behind `pose` at which the frustum contains the box, with a margin.
float compute_box_distance(const Box& box, const Transform& pose, Vec2 window);

// The camera's position in the space of `pose`, such that the silhouette of the geometry within
// `bounds` fills the view but for a margin. Only with `should_center` does it leave the z axis.
Vec3 fit_silhouette(const Scene& scene, const Box& bounds, const Transform& pose, Vec2 window,
                    bool should_center);

// The center of the silhouette in an orthographic view, in the space of `pose`.
Vec2 find_silhouette_center(const Scene& scene, const Box& bounds, const Transform& pose);

}  // namespace tiletrace
