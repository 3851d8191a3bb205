// Separates decals from the surfaces with which they coincide.
#pragma once

#include "host/scene/triangle_search.h"

namespace tiletrace {

// Where two surfaces coincide and face the same way, moves one in front of the other by a small
// multiple of the rounding error. The decal is the connected surface with alpha, else the one with
// the smaller area, else the later one. Reversed decals are oriented first. `search` must index
// `scene`, and is invalid afterward.
void offset_decals(Scene& scene, const TriangleSearch& search);

}  // namespace tiletrace
