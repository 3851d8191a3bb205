// The options that place the camera without coordinates, and those of the floor and of presets.
#pragma once

#include "host/engine/render_options.h"

namespace tiletrace {

std::span<const OptionRow<RenderOptions>> get_staging_option_rows();

}  // namespace tiletrace
