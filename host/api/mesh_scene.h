// Converts a caller's meshes to a Scene.
#pragma once

#include "host/api/tiletrace/tiletrace.h"
#include "host/scene/scene.h"

namespace tiletrace {

// Each mesh becomes one object. Throws Error, with the index of the invalid mesh.
Scene make_mesh_scene(std::span<const TriangleMesh> meshes);

}  // namespace tiletrace
