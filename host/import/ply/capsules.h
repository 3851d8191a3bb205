// The points and lines of a PLY file.
#pragma once

#include "host/import/ply/records.h"

namespace tiletrace::ply {

// One mesh for the edges, and one for the vertices that neither they nor `faces` use. An empty mesh
// is omitted. Positions may be invalid.
std::vector<Mesh> make_capsule_meshes(Mesh vertices, const Faces& faces, const Edges& edges);

}  // namespace tiletrace::ply
