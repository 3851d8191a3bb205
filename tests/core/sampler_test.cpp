#include <gtest/gtest.h>

#include <set>

#include "renderer/integrator/path.h"
#include "tests/support/test_scenes.h"

namespace tiletrace {
namespace {

TEST(Sobol, EveryElementaryIntervalContainsOnePoint) {
  for (uint32_t dimension = 0; dimension < kShuffledPairCount + 2; ++dimension) {
    for (int column_count = 1; column_count <= 256; column_count *= 2) {
      const int row_count = 256 / column_count;
      std::set<std::pair<int, int>> cells;
      for (uint32_t i = 512; i < 768; ++i) {
        const Vec2 u = Sampler{get_pixel_seed(0, 3, 4), i}.get_2d(dimension);
        cells.emplace(u.x * static_cast<float>(column_count), u.y * static_cast<float>(row_count));
      }
      ASSERT_EQ(cells.size(), 256U);
    }
  }
}

TEST(Sobol, DimensionsAreIndependent) {
  const auto sample = [index = 0U](TestRandom&) mutable {
    const Sampler sampler{get_pixel_seed(0, index / 16, 0), index % 16};
    ++index;
    return std::optional(Vec2{sampler.get_2d(2).x, sampler.get_2d(3).y});
  };
  const std::function<std::optional<Vec2>(TestRandom&)> stateful = sample;
  EXPECT_GT(run_chi_square_2d(stateful, [](Vec2) { return 1.0F; }, {0, 0}, {1, 1}),
            get_sidak_threshold(5));
}

// The mean over pixels, for an integrand with curved discontinuities in two 2D dimensions. Its
// integral is 0.
double compute_mean_squared_error(uint32_t first, uint32_t second, uint32_t sample_count) {
  const auto disk = [](Vec2 u) { return (u.x * u.x + u.y * u.y < 2 / kPi ? 1.0 : -1.0); };
  constexpr uint32_t kPixelCount = 200;
  double sum = 0;
  for (uint32_t pixel = 0; pixel < kPixelCount; ++pixel) {
    double mean = 0;
    for (Sampler sampler{get_pixel_seed(0, pixel, 0), 0}; sampler.index < sample_count;
         ++sampler.index) {
      mean += disk(sampler.get_2d(first)) * disk(sampler.get_2d(second)) / sample_count;
    }
    sum += mean * mean;
  }
  return sum / kPixelCount;
}

// Independent points have an error of 1 / samples.
TEST(Sobol, EarlyPairsAreStratifiedAgainstEachOther) {
  const auto direction = [](uint32_t bounce) {
    return get_dimension(bounce, BounceDimension::Direction);
  };
  const auto light = [](uint32_t bounce) {
    return get_dimension(bounce, BounceDimension::LightSampling);
  };
  EXPECT_LT(1024 * compute_mean_squared_error(kFilterDimension, light(0), 1024), 0.65);
  EXPECT_LT(1024 * compute_mean_squared_error(direction(0), light(1), 1024), 0.65);
  EXPECT_NEAR(1024 * compute_mean_squared_error(direction(5), light(6), 1024), 1, 0.3);
}

// A bounce's light and direction samples share a table, so only the random shuffle decorrelates
// them.
TEST(Sobol, ErrorDecreasesBeyondTheShuffledBits) {
  const auto error = [](uint32_t sample_count) {
    return compute_mean_squared_error(get_dimension(0, BounceDimension::Direction),
                                      get_dimension(0, BounceDimension::LightSampling),
                                      sample_count);
  };
  EXPECT_LT(error(8U << kShuffledBitCount), error(1U << kShuffledBitCount) / 3);
}

}  // namespace
}  // namespace tiletrace
