#include "host/image/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "host/support/error.h"

namespace tiletrace {
namespace {

constexpr size_t kPixelsPerOutlier = 1000;

Vec3 compute_mean_color(const Image& image) {
  std::array<double, 3> sum{};
  for (const Vec4& pixel : image.pixels) {
    for (int channel = 0; channel < 3; ++channel) sum[channel] += xyz(pixel)[channel];
  }
  const auto count = static_cast<double>(image.pixels.size());
  return {float(sum[0] / count), float(sum[1] / count), float(sum[2] / count)};
}

double compute_relative_squared_error(Vec3 color, Vec3 reference) {
  double sum = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const double expected = reference[channel];
    const double difference = color[channel] - expected;
    sum += difference * difference / (expected * expected + kRelativeErrorEpsilon);
  }
  return sum / 3;
}

}  // namespace

ImageComparison compare_images(const Image& image, const Image& reference) {
  if (image.width != reference.width || image.height != reference.height) {
    throw Error(fmt::format("the image is {}x{} but the reference is {}x{}", image.width,
                            image.height, reference.width, reference.height));
  }
  ImageComparison result{.mean = compute_mean_color(image),
                         .reference_mean = compute_mean_color(reference),
                         .is_identical = image.pixels == reference.pixels};
  std::vector<double> errors(image.pixels.size());
  for (size_t i = 0; i < errors.size(); ++i) {
    const Vec3 color = xyz(image.pixels[i]);
    const Vec3 expected = xyz(reference.pixels[i]);
    errors[i] = compute_relative_squared_error(color, expected);
    // A NaN must not be discarded as an outlier.
    if (!std::isfinite(errors[i])) {
      result.relative_mse = result.max_difference = INFINITY;
      return result;
    }
    result.max_difference = max(result.max_difference, max_component(abs(color - expected)));
  }
  const auto inlier_count =
      static_cast<ptrdiff_t>(errors.size() - errors.size() / kPixelsPerOutlier);
  std::nth_element(errors.begin(), errors.begin() + inlier_count, errors.end());
  result.relative_mse = std::accumulate(errors.begin(), errors.begin() + inlier_count, 0.0) /
                        static_cast<double>(inlier_count);
  return result;
}

Image compute_absolute_difference(const Image& image, const Image& reference) {
  Image difference(image.width, image.height);
  for (size_t i = 0; i < image.pixels.size(); ++i)
    difference.pixels[i] = with_w(abs(xyz(image.pixels[i]) - xyz(reference.pixels[i])), 1);
  return difference;
}

}  // namespace tiletrace
