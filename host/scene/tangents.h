// MikkTSpace vertex tangents, against which normal maps are baked.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// Generates tangents for each mesh that has normals and UVs but no tangents, if its material has a
// normal map or anisotropy. A vertex is duplicated where its triangles need different tangents.
void add_missing_tangents(Scene& scene);

}  // namespace tiletrace
