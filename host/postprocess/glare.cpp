#include "host/postprocess/glare.h"

#include <algorithm>

#include "cuda/kernels/glare_config.h"
#include "host/device/device.h"
#include "host/postprocess/point_spread.h"
#include "host/support/array.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kRowsPerTask = 32;

using Component = float Vec4::*;

// Avoids subnormal products, which the GPU flushes to zero and which are slow on the CPU.
float flush_to_zero(float value) {
  return fabsf(value) > 1e-18F && std::isfinite(value) ? value : 0;
}

// One channel of a point-spread function, flipped for gathering, and cropped to the offsets that
// are possible between two pixels of the image.
class GatherFilter {
 public:
  GatherFilter(const Image& point_spread, Component channel, const Image& image) {
    const int center_x = point_spread.width / 2;
    const int center_y = point_spread.height / 2;
    anchor_x_ = std::min(point_spread.width - 1 - center_x, image.width - 1);
    anchor_y_ = std::min(point_spread.height - 1 - center_y, image.height - 1);
    width_ = anchor_x_ + 1 + std::min<int>(center_x, image.width - 1);
    height_ = anchor_y_ + 1 + std::min<int>(center_y, image.height - 1);
    weights_.reserve(static_cast<size_t>(width_) * height_);
    summed_area_table_.resize(static_cast<size_t>(width_ + 1) * (height_ + 1));
    for (int j = 0; j < height_; ++j) {
      double row_sum = 0;
      for (int i = 0; i < width_; ++i) {
        const Vec4& pixel = point_spread.at(center_x + anchor_x_ - i, center_y + anchor_y_ - j);
        weights_.push_back(
            flush_to_zero(channel == &Vec4::w ? average(xyz(pixel)) : pixel.*channel));
        row_sum += weights_.back();
        summed_area_table_[(j + 1) * (width_ + 1) + i + 1] = get_prefix_sum(i + 1, j) + row_sum;
      }
    }
  }

  Convolution make_convolution(const float* image, float* output, int width, int height) const {
    return {image, weights_.data(), output, width, height, width_, height_, anchor_x_, anchor_y_};
  }

  // Returns the total weight with which pixel (x, y) contributes to pixels inside the image.
  double get_scattered_weight(int x, int y, int width, int height) const {
    const int left = std::max(x + anchor_x_ - width + 1, 0);
    const int top = std::max(y + anchor_y_ - height + 1, 0);
    const int right = std::min(x + anchor_x_ + 1, width_);
    const int bottom = std::min(y + anchor_y_ + 1, height_);
    return get_prefix_sum(right, bottom) - get_prefix_sum(left, bottom) -
           get_prefix_sum(right, top) + get_prefix_sum(left, top);
  }

 private:
  double get_prefix_sum(int i, int j) const { return summed_area_table_[j * (width_ + 1) + i]; }

  int width_, height_;
  int anchor_x_, anchor_y_;
  std::vector<float> weights_;
  std::vector<double> summed_area_table_;
};

void scatter_channel(Image& image, Component channel, const Glare& glare, Device& device) {
  const int width = image.width;
  const int height = image.height;
  Array<float> source(image.pixels.size());
  Array<float> gathered(image.pixels.size());
  for_each_index(source.size(), kRowsPerTask * width,
                 [&](size_t i) { source[i] = flush_to_zero(image.pixels[i].*channel); });

  const GatherFilter filter(*glare.point_spread, channel, image);
  device.convolve(filter.make_convolution(source.data(), gathered.data(), width, height));

  for_each_index(height, kRowsPerTask, [&](size_t y) {
    for (int x = 0; x < width; ++x) {
      const size_t i = y * width + x;
      const double scattered = filter.get_scattered_weight(x, y, width, height) * source[i];
      float& value = image.pixels[i].*channel;
      value = static_cast<float>(value + glare.strength * (gathered[i] - scattered));
      if (channel == &Vec4::w) value = std::clamp(value, 0.0F, 1.0F);
    }
  });
}

}  // namespace

Glare make_glare(const GlareOptions& options, uint32_t frame_height) {
  if (!is_glare_enabled(options)) return {};
  return {std::make_shared<Image>(options.image.empty() ? make_default_point_spread(frame_height)
                                                        : read_point_spread(options.image)),
          options.strength.value_or(kDefaultGlareStrength)};
}

void add_glare(Image& image, const Glare& glare, Device& device) {
  if (!glare.point_spread || glare.strength == 0) return;
  for (const Component channel : {&Vec4::x, &Vec4::y, &Vec4::z}) {
    scatter_channel(image, channel, glare, device);
  }
  // Alpha is scattered too, so that the halo survives compositing.
  if (std::ranges::any_of(image.pixels, [](Vec4 pixel) { return pixel.w < 1; })) {
    scatter_channel(image, &Vec4::w, glare, device);
  }
}

}  // namespace tiletrace
