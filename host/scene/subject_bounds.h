// The bounding box that automatic cameras and normalization fit.
#pragma once

#include "host/scene/bounds.h"

namespace tiletrace {

// The scene's bounds without triangles that have no area, fully transparent surfaces, a backdrop,
// and distant geometry that would cover only a few pixels or shrink most of the area to a few. The
// result is exactly compute_bounds(scene) if those add at most 1% to any side, or if nothing else
// remains.
Box compute_subject_bounds(const Scene& scene);

}  // namespace tiletrace
