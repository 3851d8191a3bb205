// Comparisons of images as displayed: clamped to [0, 1] and encoded as sRGB, without alpha.
#pragma once

#include <optional>

#include "host/image/image.h"

namespace tiletrace {

struct PerceptualMetrics {
  double psnr = 0;             // decibels; infinite for equal images
  std::optional<double> ssim;  // none for an image smaller than its window of 11 x 11 pixels
  float max_difference = 0;    // in red, green or blue
};

// The images of both functions must have equal sizes.
PerceptualMetrics compute_perceptual_metrics(const Image& image, const Image& reference);

// Shows each pixel's largest channel difference in the color map magma, from 0 to `max_difference`.
Image make_difference_heat_map(const Image& image, const Image& reference, float max_difference);

}  // namespace tiletrace
