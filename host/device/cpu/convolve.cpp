#include "host/device/cpu/convolve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// Outputs that are summed together, in vector registers.
constexpr int kRunLength = 64;
constexpr int kMargin = kRunLength + kFilterChunkWidth;

using Run = std::array<float, kRunLength>;

// The image with kMargin zeros on either side of each row.
class PaddedImage {
 public:
  explicit PaddedImage(const Convolution& convolution)
      : pitch_(convolution.width + kMargin), values_(pitch_ * convolution.height + kMargin) {
    for_each_index(convolution.height, 64, [&](size_t y) {
      std::copy_n(convolution.image + y * convolution.width, convolution.width,
                  &values_[y * pitch_ + kMargin]);
    });
  }

  const float* at(int x, int y) const { return &values_[y * pitch_ + (kMargin + x)]; }

 private:
  size_t pitch_;
  std::vector<float> values_;
};

void accumulate_chunk(const Convolution& convolution, const PaddedImage& image, int x, int y,
                      int chunk_x, int chunk_y, Run& totals) {
  const int left = x + chunk_x - convolution.anchor_x;
  const int top = y - convolution.anchor_y;
  if (left <= -kMargin || left >= convolution.width) return;
  const int tap_count = std::min(kFilterChunkWidth, convolution.filter_width - chunk_x);
  const int end =
      std::min({chunk_y + kFilterChunkHeight, convolution.filter_height, convolution.height - top});
  float sums[kRunLength] = {};
  for (int j = std::max(chunk_y, -top); j < end; ++j) {
    const float* weights = convolution.filter + j * convolution.filter_width + chunk_x;
    const float* inputs = image.at(left, top + j);
    for (int tap = 0; tap < tap_count; ++tap) {
      const float weight = weights[tap];
      if (weight == 0) continue;
#pragma GCC unroll 8
      for (int i = 0; i < kRunLength; ++i) sums[i] = std::fma(weight, inputs[tap + i], sums[i]);
    }
  }
  for (int i = 0; i < kRunLength; ++i) totals[i] += sums[i];
}

}  // namespace

void convolve_on_cpu(const Convolution& convolution) {
  const PaddedImage image(convolution);
  for_each_index(convolution.height, 1, [&](size_t y) {
    for (int x = 0; x < convolution.width; x += kRunLength) {
      Run totals{};
      for (int chunk_y = 0; chunk_y < convolution.filter_height; chunk_y += kFilterChunkHeight) {
        for (int chunk_x = 0; chunk_x < convolution.filter_width; chunk_x += kFilterChunkWidth) {
          accumulate_chunk(convolution, image, x, static_cast<int>(y), chunk_x, chunk_y, totals);
        }
      }
      std::copy_n(totals.begin(), std::min(kRunLength, convolution.width - x),
                  convolution.output + y * convolution.width + x);
    }
  });
}

double convolve_pixel_in_double(const Convolution& convolution, int x, int y) {
  double sum = 0;
  for (int j = 0; j < convolution.filter_height; ++j) {
    for (int i = 0; i < convolution.filter_width; ++i) {
      const int column = x + i - convolution.anchor_x;
      const int row = y + j - convolution.anchor_y;
      if (column < 0 || column >= convolution.width || row < 0 || row >= convolution.height)
        continue;
      sum += double{convolution.filter[j * convolution.filter_width + i]} *
             convolution.image[row * convolution.width + column];
    }
  }
  return sum;
}

}  // namespace tiletrace
