// Error metrics of an image against a reference.
#pragma once

#include "host/image/image.h"

namespace tiletrace {

// Added to the squared reference value, so that black pixels do not dominate the relative error.
constexpr double kRelativeErrorEpsilon = 0.01;

struct ImageComparison {
  // Relative MSE: per pixel, the mean over red, green and blue of (x - ref)^2 / (ref^2 + 0.01);
  // then the mean over pixels, excluding the worst 0.1%. Infinite if any pixel is not finite.
  double relative_mse = 0;
  Vec3 mean{0, 0, 0};
  Vec3 reference_mean{0, 0, 0};
  float max_difference = 0;   // in red, green or blue
  bool is_identical = false;  // alpha included
};

// Throws Error if the sizes differ.
ImageComparison compare_images(const Image& image, const Image& reference);

// The images must have equal sizes. The result is opaque.
Image compute_absolute_difference(const Image& image, const Image& reference);

}  // namespace tiletrace
