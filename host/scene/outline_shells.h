// Detects outline shells: inverted single-sided hulls that draw a rim around a model.
#pragma once

#include "host/scene/triangle_search.h"

namespace tiletrace {

// Which materials an outline shell can have. A format without back-face culling cannot mark its
// shells as single-sided.
enum class ShellMaterials : uint8_t { SingleSided, Black };

// Gives each outline shell a material with culls_back_faces and is_camera_only, so that it does not
// block the light. A shell is a mesh or a connected component of one. It has a negative signed
// volume, and most of its area is just outside another surface that faces it. `search` must index
// `scene`. Returns true if shells were split from their meshes, which invalidates `search`.
bool mark_outline_shells(Scene& scene, const TriangleSearch& search,
                         ShellMaterials materials = ShellMaterials::SingleSided);

}  // namespace tiletrace
