#include "host/image/perceptual_metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "host/image/colormap.h"
#include "host/support/parallel.h"
#include "renderer/math/srgb.h"

namespace tiletrace {
namespace {

// The parameters of Wang et al., "Image Quality Assessment: From Error Visibility to Structural
// Similarity", 2004.
constexpr uint32_t kWindowSize = 11;
constexpr double kWindowDeviation = 1.5;
constexpr double kMeanEpsilon = 0.01 * 0.01;
constexpr double kVarianceEpsilon = 0.03 * 0.03;

constexpr size_t kPixelsPerTask = 16384;

// NaN becomes 0.
Vec3 encode_srgb(Vec4 pixel) {
  const auto encode = [](float value) { return linear_to_srgb(saturate(value)); };
  return {encode(pixel.x), encode(pixel.y), encode(pixel.z)};
}

std::vector<Vec3> encode_srgb(const Image& image) {
  std::vector<Vec3> colors(image.pixels.size());
  for_each_index(colors.size(), kPixelsPerTask,
                 [&](size_t i) { colors[i] = encode_srgb(image.pixels[i]); });
  return colors;
}

std::array<double, kWindowSize> make_window() {
  std::array<double, kWindowSize> weights{};
  for (uint32_t i = 0; i < kWindowSize; ++i)
    weights[i] = std::exp(-0.5 * std::pow((i - 0.5 * (kWindowSize - 1)) / kWindowDeviation, 2));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

// Weighted means of the two images' values, of the sum of their squares, and of their product.
struct Moments {
  double first = 0, second = 0, squares = 0, product = 0;

  void add_weighted(const Moments& other, double weight) {
    first += weight * other.first;
    second += weight * other.second;
    squares += weight * other.squares;
    product += weight * other.product;
  }

  double compute_similarity() const {
    const double mean_product = first * second;
    const double mean_squares = first * first + second * second;
    return (2 * mean_product + kMeanEpsilon) * (2 * (product - mean_product) + kVarianceEpsilon) /
           ((mean_squares + kMeanEpsilon) * (squares - mean_squares + kVarianceEpsilon));
  }
};

// The sum over one row of windows. The spans start at the windows' top row.
double sum_similarities(std::span<const Vec3> first, std::span<const Vec3> second, size_t width,
                        int channel) {
  static const std::array<double, kWindowSize> kWeights = make_window();
  std::vector<Moments> columns(width);
  for (size_t row = 0; row < kWindowSize; ++row) {
    for (size_t x = 0; x < width; ++x) {
      const double a = first[row * width + x][channel];
      const double b = second[row * width + x][channel];
      columns[x].add_weighted({a, b, a * a + b * b, a * b}, kWeights[row]);
    }
  }
  double sum = 0;
  for (size_t x = 0; x + kWindowSize <= width; ++x) {
    Moments window;
    for (size_t i = 0; i < kWindowSize; ++i) window.add_weighted(columns[x + i], kWeights[i]);
    sum += window.compute_similarity();
  }
  return sum;
}

// The mean over the channels, and over the windows that lie inside the image.
std::optional<double> compute_ssim(std::span<const Vec3> first, std::span<const Vec3> second,
                                   uint32_t width, uint32_t height) {
  if (min(width, height) < kWindowSize) return std::nullopt;
  std::vector<double> row_means(height - kWindowSize + 1);
  for_each_index(row_means.size(), 8, [&](size_t y) {
    for (int channel = 0; channel < 3; ++channel) {
      row_means[y] +=
          sum_similarities(first.subspan(y * width), second.subspan(y * width), width, channel);
    }
    row_means[y] /= 3.0 * (width - kWindowSize + 1);
  });
  return std::accumulate(row_means.begin(), row_means.end(), 0.0) /
         static_cast<double>(row_means.size());
}

}  // namespace

PerceptualMetrics compute_perceptual_metrics(const Image& image, const Image& reference) {
  const std::vector<Vec3> colors = encode_srgb(image);
  const std::vector<Vec3> expected = encode_srgb(reference);
  PerceptualMetrics metrics{.ssim = compute_ssim(colors, expected, image.width, image.height)};
  double squared_error = 0;
  for (size_t i = 0; i < colors.size(); ++i) {
    const Vec3 difference = abs(colors[i] - expected[i]);
    squared_error += length_squared(difference);
    metrics.max_difference = max(metrics.max_difference, max_component(difference));
  }
  metrics.psnr = -10 * std::log10(squared_error / (3.0 * static_cast<double>(colors.size())));
  return metrics;
}

Image make_difference_heat_map(const Image& image, const Image& reference, float max_difference) {
  const std::span<const std::string_view> names = get_colormap_names();
  const auto magma = static_cast<uint32_t>(std::ranges::find(names, "magma") - names.begin());
  const float scale = max_difference > 0 ? 1 / max_difference : 0;
  Image heat_map(image.width, image.height);
  for_each_index(image.pixels.size(), kPixelsPerTask, [&](size_t i) {
    const Vec3 difference = abs(encode_srgb(image.pixels[i]) - encode_srgb(reference.pixels[i]));
    heat_map.pixels[i] = with_w(evaluate_colormap(magma, max_component(difference) * scale), 1);
  });
  return heat_map;
}

}  // namespace tiletrace
