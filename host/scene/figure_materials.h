// Replaces a scene's materials for figures: clay, colors from a scalar, and wireframes.
#pragma once

#include <array>
#include <optional>

#include "host/scene/scene.h"

namespace tiletrace {

// Gives every material one color and a dull gloss, or no gloss. Lights and cutouts remain.
void convert_to_clay(Scene& scene, Vec3 color, bool is_glossy);

// Sets Mesh::scalars to the world-space coordinate along `axis`. Each instance gets its own shape.
void store_coordinate_scalars(Scene& scene, Vec3 axis);

// Colors the meshes that have scalars, after convert_to_clay. `range` defaults to that of the
// finite values. Returns false if no mesh has scalars.
bool apply_colormap(Scene& scene, uint32_t colormap, std::optional<std::array<float, 2>> range);

void enable_wireframe(Scene& scene);

}  // namespace tiletrace
