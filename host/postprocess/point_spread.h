// Point-spread functions: images of how the light of the pixel at (width / 2, height / 2) is
// distributed. The brightest channel sums to 1.
#pragma once

#include <filesystem>

#include "host/image/image.h"

namespace tiletrace {

// A circular halo with a long tail, whose radius is proportional to `frame_height`.
Image make_default_point_spread(uint32_t frame_height);

Image read_point_spread(const std::filesystem::path& path);

}  // namespace tiletrace
