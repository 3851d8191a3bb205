// Detects a film whose paths have not found the scene's light. Its variance is zero, as a converged
// film's is.
#pragma once

#include "host/render/film.h"

namespace tiletrace {

// Whether the scene has a light, but nearly all pixels that show a reflective surface are exactly
// black. The background does not count. `job` has one view, which is the film's.
bool is_light_missing(Device& device, const RenderJob& job, const Film& film);

}  // namespace tiletrace
