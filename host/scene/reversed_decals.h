// Corrects the winding of two-sided decals that face into their surface.
#pragma once

#include "host/scene/triangle_search.h"

namespace tiletrace {

// Reverses each two-sided connected component that coincides almost entirely with a larger surface
// that faces the opposite way. At most half of a closed solid's area can coincide with a floor, so
// it is never reversed. `search` must index `scene`, and remains valid.
void orient_reversed_decals(Scene& scene, const TriangleSearch& search);

}  // namespace tiletrace
