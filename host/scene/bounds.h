// Triangle counts and axis-aligned bounding boxes of shapes and scenes.
#pragma once

#include "host/scene/scene.h"
#include "renderer/math/ray.h"

namespace tiletrace {

uint64_t count_triangles(const Shape& shape);
uint64_t count_capsules(const Shape& shape);

// The radius counts as 0 if the mesh has no radii yet.
Box compute_capsule_bounds(const Mesh& mesh, size_t index, const Transform& to_world);

inline float get_longest_side(const Box& box) { return max_component(box.high - box.low); }

// Excludes vertices that no triangle references.
Box compute_bounds(const Shape& shape, const Transform& to_world = {});

// Whether the scene has more than 50 million instanced triangles.
bool is_heavily_instanced(const Scene& scene);

// Exact, or for a heavily instanced scene the union of the transformed shape bounds.
Box compute_bounds(const Scene& scene);

// Conservative: the result includes the rounding error.
Box transform_box(const Transform& to_world, const Box& box);

}  // namespace tiletrace
