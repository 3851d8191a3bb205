// Converts points and lines to primitives, which hold all of their attributes.
#pragma once

#include <span>

#include "host/scene/scene.h"
#include "renderer/scene/primitive.h"

namespace tiletrace {

// Writes count_capsules(shape) primitives, in object space.
void write_capsules(const Shape& shape, std::span<const uint32_t> material_tags, Primitive* output);

}  // namespace tiletrace
