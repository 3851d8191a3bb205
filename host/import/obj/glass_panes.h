// Detects glass that is modeled as a single sheet, which has no interior to refract into.
#pragma once

#include <span>

#include "host/scene/scene.h"

namespace tiletrace::obj {

// Makes a glass material thin if each connected surface that uses it is planar.
void mark_glass_panes(std::span<const Mesh> meshes, std::span<Material> materials);

}  // namespace tiletrace::obj
