// Applies transforms to a scene and to normals.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

constexpr Transform kZUpToYUp{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 0}};

bool swaps_handedness(const Transform& transform);

// The inverse transpose up to a positive scale factor. It also exists for a singular transform.
Transform make_normal_transform(const Transform& transform);

void rotate_environment(Scene& scene, const Transform& rotation);

// `transform` must consist of a rotation, a uniform scale and a translation.
void transform_scene(Scene& scene, const Transform& transform);

bool is_invertible(const Transform& transform);

// A mesh with zero scale along one axis is planar but still visible. An instance needs an
// invertible transform, so that axis gets a small nonzero length.
Transform pad_zero_axis(Transform t);

// The rigid pose of a camera at a node, whose scale it ignores. Returns nothing if it is
// degenerate.
std::optional<Transform> make_rigid_pose(const Transform& to_world);

// Whether the instance is part of the static geometry. A ray cannot enter the BVH of a dynamic
// instance whose transform is singular, so such an instance is static too.
bool is_built_statically(const Instance& instance);

}  // namespace tiletrace
