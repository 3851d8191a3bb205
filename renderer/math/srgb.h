// The sRGB transfer function, which is the inverse of srgb_to_linear.
#pragma once

#include "renderer/math/scalar.h"

namespace tiletrace {

TT_FUNC float linear_to_srgb(float x) {
  return x <= 0.0031308F ? x * 12.92F : fmaf(1.055F, powf(x, 1.0F / 2.4F), -0.055F);
}

}  // namespace tiletrace
