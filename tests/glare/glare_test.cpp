#include "host/postprocess/glare.h"

#include <gmock/gmock.h>

#include <future>
#include <random>

#include "host/device/cpu/convolve.h"
#include "host/device/device.h"
#include "host/image/write.h"
#include "host/postprocess/point_spread.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

std::vector<float> make_random_values(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>()(random);
  return values;
}

Image make_random_image(uint32_t width, uint32_t height, uint32_t seed) {
  Image image(width, height);
  const std::vector<float> values = make_random_values(3 * image.pixels.size(), seed);
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    image.pixels[i] = {values[3 * i], values[3 * i + 1], values[3 * i + 2], 1};
  }
  return image;
}

// Loads the point-spread function from a file, as --glare-image does.
Glare load_test_glare(const Image& point_spread, float strength) {
  const TemporaryDirectory directory;
  write_image(directory.get_path() / "spread.pfm", point_spread, {});
  return make_glare({.strength = strength, .image = directory.get_path() / "spread.pfm"}, 100);
}

double sum_channel(const Image& image, int channel) {
  double sum = 0;
  for (const Vec4& pixel : image.pixels) sum += xyz(pixel)[channel];
  return sum;
}

struct Sizes {
  int width, height, filter_width, filter_height;
};

class ConvolutionTest : public testing::TestWithParam<Sizes> {
 protected:
  Convolution make_convolution(std::vector<float>& output) const {
    output.assign(image_.size(), NAN);
    return {image_.data(),        filter_.data(),          output.data(),
            sizes_.width,         sizes_.height,           sizes_.filter_width,
            sizes_.filter_height, sizes_.filter_width / 2, sizes_.filter_height / 3};
  }

  Sizes sizes_ = GetParam();
  std::vector<float> image_ = make_random_values(sizes_.width * sizes_.height, 1);
  std::vector<float> filter_ = make_random_values(sizes_.filter_width * sizes_.filter_height, 2);
};

TEST_P(ConvolutionTest, AgreesWithDoublePrecision) {
  std::vector<float> output;
  const Convolution convolution = make_convolution(output);
  convolve_on_cpu(convolution);
  EXPECT_TRUE(std::ranges::none_of(output, [](float value) { return std::isnan(value); }));
  const int step_count = 14;
  for (int i = 0; i < step_count * step_count; ++i) {
    const int x = i % step_count * (sizes_.width - 1) / (step_count - 1);
    const int y = i / step_count * (sizes_.height - 1) / (step_count - 1);
    const double expected = convolve_pixel_in_double(convolution, x, y);
    ASSERT_NEAR(output[y * sizes_.width + x], expected, 3e-6 * expected) << x << ", " << y;
  }
}

TEST_P(ConvolutionTest, GpuIsBitwiseIdenticalToCpu) {
  const std::unique_ptr<Device> device = open_device({}).device;
  if (!device->get_info().is_gpu) GTEST_SKIP() << "no GPU";
  std::vector<float> on_cpu;
  std::vector<float> on_gpu;
  convolve_on_cpu(make_convolution(on_cpu));
  device->convolve(make_convolution(on_gpu));
  EXPECT_TRUE(on_cpu == on_gpu);
}

// The last filter is larger than both the image and any GPU's shared memory.
INSTANTIATE_TEST_SUITE_P(Glare, ConvolutionTest,
                         testing::Values(Sizes{1, 1, 1, 1}, Sizes{67, 35, 4, 2},
                                         Sizes{300, 9, 133, 9}, Sizes{1920, 1080, 129, 47},
                                         Sizes{150, 70, 601, 203}));

TEST(Glare, ImpulseResponseIsTheUnflippedPointSpreadImage) {
  const Image point_spread = make_random_image(4, 3, 3);
  const double max_channel_sum = std::max(
      {sum_channel(point_spread, 0), sum_channel(point_spread, 1), sum_channel(point_spread, 2)});
  Image image(9, 9);
  image.at(4, 5) = {8, 8, 8, 1};
  add_glare(image, load_test_glare(point_spread, 0.5F), *open_cpu_device());
  for (uint32_t y = 0; y < 3; ++y) {
    for (uint32_t x = 0; x < 4; ++x) {
      if (x == 2 && y == 1) continue;
      EXPECT_NEAR(image.at(x + 2, y + 4).y, 4 * point_spread.at(x, y).y / max_channel_sum, 1e-6);
    }
  }
  EXPECT_EQ(image.at(6, 5).y, 0);
  EXPECT_GT(image.at(4, 5).w, 0.5F);
  EXPECT_GT(image.at(3, 5).w, 0);
}

TEST(Glare, ConservesEachChannelSumAtImageEdges) {
  for (const Image& point_spread : {make_random_image(6, 9, 4), make_random_image(140, 61, 5)}) {
    Image image = make_random_image(31, 17, 6);
    image.at(0, 0) = {900, 0, 50, 1};
    image.at(30, 9) = {0, 700, 50, 1};
    const Image before = image;
    add_glare(image, load_test_glare(point_spread, 1), *open_cpu_device());
    EXPECT_LT(image.at(0, 0).x, 890);
    for (int channel = 0; channel < 3; ++channel) {
      EXPECT_NEAR(sum_channel(image, channel) / sum_channel(before, channel), 1, 1e-6);
    }
    for (const Vec4& pixel : image.pixels) ASSERT_EQ(pixel.w, 1);
  }
}

TEST(Glare, DefaultPointSpreadPreservesAUniformImage) {
  Image image(80, 60);
  std::ranges::fill(image.pixels, Vec4{2, 2, 2, 1});
  add_glare(image, make_glare({.strength = 1}, 240), *open_cpu_device());
  for (const Vec4& pixel : image.pixels) ASSERT_NEAR(pixel.x, 2, 1e-5);
}

TEST(Glare, DefaultPointSpreadFallsToZeroAtItsRadius) {
  const Image point_spread = make_default_point_spread(768);
  ASSERT_EQ(point_spread.width, 129);
  EXPECT_NEAR(sum_channel(point_spread, 0), 1, 1e-6);
  for (uint32_t x = 0; x < 64; ++x)
    EXPECT_LT(point_spread.at(x, 64).x, point_spread.at(x + 1, 64).x);
  EXPECT_EQ(point_spread.at(0, 64).x, 0);
}

TEST(Glare, IsDisabledByDefault) {
  EXPECT_FALSE(make_glare({}, 100).point_spread);
  EXPECT_FALSE(make_glare({.enabled = false, .strength = 0.5F}, 100).point_spread);
  EXPECT_TRUE(make_glare({.enabled = true}, 100).point_spread);
}

TEST(Glare, RejectsImagesThatCannotBeNormalized) {
  Image point_spread(3, 3);
  const auto load_image = [&] { load_test_glare(point_spread, 1); };
  EXPECT_THAT(load_image,
              testing::ThrowsMessage<Error>(testing::HasSubstr("no positive channel sum")));
  point_spread.at(1, 1) = {1, INFINITY, 1, 1};
  EXPECT_THAT(load_image, testing::ThrowsMessage<Error>(testing::HasSubstr("infinite")));
}

TEST(Glare, ConcurrentCallsOnAnyDeviceMatchTheCpu) {
  const std::unique_ptr<Device> device = open_device({}).device;
  const Glare glare = make_glare({.enabled = true}, 200);
  const auto render_glare = [&glare](uint32_t seed, Device& target_device) {
    Image image = make_random_image(100 + 30 * seed, 90, seed);
    add_glare(image, glare, target_device);
    return image.pixels;
  };
  std::vector<std::future<std::vector<Vec4>>> results(4);
  for (uint32_t i = 0; i < 4; ++i)
    results[i] = std::async(std::launch::async, render_glare, i, std::ref(*device));
  for (uint32_t i = 0; i < 4; ++i)
    EXPECT_TRUE(results[i].get() == render_glare(i, *open_cpu_device()));
}

}  // namespace
}  // namespace tiletrace
