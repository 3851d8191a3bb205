// Detects surfaces that are fully transparent everywhere.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// Conservative: false only if the opacity factor, the entire opacity texture or every vertex alpha
// hides the surface.
bool is_visible(const Scene& scene, const Mesh& mesh);
bool is_visible(const Scene& scene, const Sphere& sphere);

}  // namespace tiletrace
