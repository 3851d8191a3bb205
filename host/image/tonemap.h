// Tone mapping operators, from scene-linear radiance to the display range.
#pragma once

#include <string_view>

#include "renderer/camera/tonemap.h"

namespace tiletrace {

// Accepts none, neutral, aces, agx or filmic, case-insensitively; throws UsageError otherwise.
Tonemap parse_tonemap(std::string_view name);
std::string_view get_tonemap_name(Tonemap tonemap);

// The input and the result are linear. The result is in [0, 1] for any input.
Vec3 apply_tonemap(Tonemap tonemap, Vec3 color);

}  // namespace tiletrace
