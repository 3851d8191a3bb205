// The environment of --env softbox, for product images.
#pragma once

#include <memory>

#include "host/image/image.h"

namespace tiletrace {

// An equirectangular image, which all scenes share.
std::shared_ptr<const Bitmap> get_softbox_image();

}  // namespace tiletrace
