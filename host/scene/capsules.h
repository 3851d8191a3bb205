// Point clouds and lines, which are meshes of capsules.
#pragma once

#include <optional>
#include <span>

#include "host/scene/scene.h"

namespace tiletrace {

// Makes each position of `mesh` a point. Mesh::radii is left to the caller.
void convert_to_points(Mesh& mesh);

// Converts the triangles (a, b, b), which importers use for lines, or (a, a, a) for points.
void convert_triangles_to_capsules(Mesh& mesh, bool are_points);

// The default radius of points at `positions`, from the distances to their nearest neighbors.
float choose_point_radius(std::span<const Vec3> positions);

// Gives every capsule the world-space `radius`. Without one, meshes that lack radii get a default.
// Removes the capsules if `radius` is 0, and those whose material is invisible.
void assign_capsule_radii(Scene& scene, std::optional<float> radius);

}  // namespace tiletrace
