// Detects a backdrop: a sky dome or a skybox around a much smaller model.
#pragma once

#include <optional>
#include <span>

#include "host/scene/bounds.h"

namespace tiletrace {

// One instance of a mesh or, if `mesh` is null, any other geometry.
struct ScenePart {
  const Mesh* mesh = nullptr;
  const Transform* to_world = nullptr;
  Box box;  // in world space; not empty
};

// Returns the bounds of the small parts, if all large parts are a ground or a simple, distant
// enclosure around them. An ordinary model is rejected after a few triangles.
std::optional<Box> find_enclosed_bounds(const Scene& scene, std::span<const ScenePart> parts);

}  // namespace tiletrace
