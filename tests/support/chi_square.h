// Pearson's chi-square test of a sampler against its pdf. It is slow without optimization.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include "renderer/math/vector.h"

namespace tiletrace {

// Seeded uniform numbers in [0, 1).
class TestRandom {
 public:
  explicit TestRandom(uint32_t seed = 1) : engine_(seed) {}
  float get_1d() { return static_cast<float>(engine_() >> 8) * 0x1p-24F; }
  Vec2 get_2d() { return {get_1d(), get_1d()}; }

 private:
  std::mt19937 engine_;
};

// The minimum p-value per test for a family-wise significance level of 0.01 (Sidak correction).
inline double get_sidak_threshold(size_t test_count) {
  return 1 - std::pow(0.99, 1 / static_cast<double>(test_count));
}

namespace chi_square {

constexpr int kSampleCount = 1'000'000;
constexpr int kResolution = 32;  // cells along each axis
constexpr double kMinExpectedCount = 5;

// Cells with an expected count below kMinExpectedCount are pooled.
inline double compute_p_value(const std::vector<double>& observed,
                              const std::vector<double>& expected) {
  double statistic = 0;
  double cell_count = 1;
  double pooled_observed = 0;
  double pooled_expected = 0;
  for (size_t i = 0; i < observed.size(); ++i) {
    if (expected[i] < kMinExpectedCount) {
      pooled_observed += observed[i];
      pooled_expected += expected[i];
    } else {
      statistic += std::pow(observed[i] - expected[i], 2) / expected[i];
      ++cell_count;
    }
  }
  statistic +=
      std::pow(pooled_observed - pooled_expected, 2) / std::max(pooled_expected, kMinExpectedCount);
  // Wilson and Hilferty: the cube root of the statistic is close to normal.
  const double variance = 2 / (9 * cell_count);
  return 0.5 *
         std::erfc((std::cbrt(statistic / cell_count) - 1 + variance) / std::sqrt(2 * variance));
}

// The mean of `density` over the unit square, on a Fibonacci lattice.
template <class Density>
double integrate_unit_square(const Density& density) {
  constexpr int kPointCount = 987;
  constexpr int kGenerator = 610;
  double sum = 0;
  for (int i = 0; i < kPointCount; ++i) {
    sum += density((i + 0.5F) / kPointCount, (i * kGenerator % kPointCount + 0.5F) / kPointCount);
  }
  return sum / kPointCount;
}

}  // namespace chi_square

// Returns the p-value over the rectangle [low, high]; samples outside it are ignored.
// sample(TestRandom&) returns an optional Vec2, and pdf(Vec2) its density. Counts are not
// normalized, so the pdf must integrate to the fraction of calls that return a point.
template <class Sample, class Pdf>
double run_chi_square_2d(const Sample& sample, const Pdf& pdf, Vec2 low, Vec2 high) {
  using namespace chi_square;
  const Vec2 cell_size = (high - low) * (1.0F / kResolution);
  std::vector<double> observed(kResolution * kResolution);
  TestRandom random;
  for (int i = 0; i < kSampleCount; ++i) {
    const std::optional<Vec2> point = sample(random);
    if (!point) continue;
    const float x = (point->x - low.x) / cell_size.x;
    const float y = (point->y - low.y) / cell_size.y;
    if (std::isnan(x + y)) return 0;
    if (min(x, y) < 0 || max(x, y) >= kResolution) continue;
    ++observed[static_cast<int>(y) * kResolution + static_cast<int>(x)];
  }
  std::vector<double> expected;
  for (int y = 0; y < kResolution; ++y) {
    for (int x = 0; x < kResolution; ++x) {
      const double mean = integrate_unit_square([&](float u, float v) {
        return pdf(Vec2{low.x + (x + u) * cell_size.x, low.y + (y + v) * cell_size.y});
      });
      expected.push_back(mean * cell_size.x * cell_size.y * kSampleCount);
    }
  }
  return compute_p_value(observed, expected);
}

// Returns the p-value for unit vectors, with a solid-angle pdf. For a narrow distribution, pass the
// `half_angle` of a bounding cone around +z, so that the cells resolve it.
template <class Sample, class Pdf>
double run_chi_square_spherical(const Sample& sample, const Pdf& pdf, float half_angle = kPi) {
  const auto sample_angles = [&](TestRandom& random) -> std::optional<Vec2> {
    const std::optional<Vec3> w = sample(random);
    if (!w) return std::nullopt;
    return Vec2{atan2f(sqrtf(square(w->x) + square(w->y)), w->z), atan2f(w->y, w->x)};
  };
  const auto get_angle_pdf = [&](Vec2 angles) {
    const float sine = sinf(angles.x);
    return sine * pdf(Vec3{sine * cosf(angles.y), sine * sinf(angles.y), cosf(angles.x)});
  };
  return run_chi_square_2d(sample_angles, get_angle_pdf, {0, -kPi}, {half_angle, kPi});
}

}  // namespace tiletrace
