// Color maps for scalar data.
#pragma once

#include <span>
#include <string_view>

#include "renderer/math/vector.h"

namespace tiletrace {

// The first is the default. A color map is identified by its index in this list.
std::span<const std::string_view> get_colormap_names();

// Returns a linear color. `position` is clamped to [0, 1].
Vec3 evaluate_colormap(uint32_t colormap, float position);

}  // namespace tiletrace
