// Separates an image's color from its coverage, for filters that are unaware of alpha.
#pragma once

#include "host/image/image.h"

namespace tiletrace {

// Divides each color by its alpha. A pixel of zero alpha gets a smooth average of the nearest
// covered pixels, so that a filter does not blend its black into the subject.
Image unpremultiply_and_fill(const Image& image);

}  // namespace tiletrace
