// The properties of FBX skins that assimp omits.
#pragma once

#include <span>

#include "host/import/fbx/document.h"
#include "renderer/math/transform.h"

namespace tiletrace::fbx {

// MeshDeformation::dual_quaternion_weights for a mesh of `geometry` with these vertices.
std::vector<float> read_dual_quaternion_weights(const Document& document, const Object& geometry,
                                                std::span<const Vec3> positions);

// The world transform of the cluster's mesh when it was bound, in the file's unit and axes.
Transform read_bind_pose(const Document& document, const Object& cluster);

}  // namespace tiletrace::fbx
