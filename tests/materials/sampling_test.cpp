// Chi-square tests of every sampling function against its pdf.
#include <gtest/gtest.h>

#include "renderer/camera/filter.h"
#include "tests/materials/examples.h"

namespace tiletrace {
namespace {

// The pdf comes from `evaluated`, which differs from `sampled` only in tests that expect rejection.
double compute_bsdf_p_value(const TestSurface& sampled, const TestSurface& evaluated, Vec3 wo) {
  const Bsdf sampled_bsdf = sampled.get_bsdf(wo);
  const Bsdf evaluated_bsdf = evaluated.get_bsdf(wo);
  return run_chi_square_spherical(
      [&](TestRandom& random) -> std::optional<Vec3> {
        const BsdfSample sample = sampled.sample(sampled_bsdf, wo, random);
        if (sample.pdf == 0 || sample.delta) return std::nullopt;
        return sample.direction;
      },
      [&](Vec3 wi) { return evaluated.evaluate(evaluated_bsdf, wo, wi).pdf; });
}

double compute_filter_p_value(Filter filter, float (*pdf)(Vec2)) {
  return run_chi_square_2d(
      [&](TestRandom& random) { return sample_filter(filter, random.get_2d()); }, pdf, {-2, -2},
      {2, 2});
}

float tent_pdf(Vec2 p) {
  return max(1.5F - fabsf(p.x), 0.0F) * max(1.5F - fabsf(p.y), 0.0F) / square(square(1.5F));
}

// With a standard deviation of 0.5, truncated at 4 standard deviations.
float gaussian_pdf(Vec2 p) {
  const float deviations_squared = (square(p.x) + square(p.y)) / 0.25F;
  if (deviations_squared > 16) return 0;
  return expf(-deviations_squared / 2) / (2 * kPi * 0.25F * (1 - expf(-8)));
}

}  // namespace

TEST(Sampling, BsdfSamplesMatchPdf) {
  const std::vector<Vec3> outgoing_directions{make_direction(0.9F, 0.4F), make_direction(0.2F, 2),
                                              make_direction(-0.6F, 4)};
  const double threshold = get_sidak_threshold(get_examples().size() * outgoing_directions.size());
  for (const auto& [name, surface] : get_examples()) {
    for (const Vec3 wo : outgoing_directions) {
      EXPECT_GT(compute_bsdf_p_value(surface, surface, wo), threshold) << name << " at " << wo.z;
    }
  }
}

TEST(Sampling, WarpSamplesMatchPdf) {
  const double threshold = get_sidak_threshold(5);
  EXPECT_GT(run_chi_square_2d([](TestRandom& random) { return sample_disk(random.get_2d()); },
                              [](Vec2 p) { return square(p.x) + square(p.y) < 1 ? kInvPi : 0.0F; },
                              {-1, -1}, {1, 1}),
            threshold);
  EXPECT_GT(run_chi_square_2d([](TestRandom& random) { return sample_triangle(random.get_2d()); },
                              [](Vec2 p) { return p.x + p.y < 1 ? 2.0F : 0.0F; }, {0, 0}, {1, 1}),
            threshold);
  EXPECT_GT(run_chi_square_spherical(
                [](TestRandom& random) { return sample_cosine_hemisphere(random.get_2d()); },
                [](Vec3 w) { return cosine_hemisphere_pdf(w.z); }),
            threshold);
  for (const float height : {0.01F, 2.0F}) {
    EXPECT_GT(run_chi_square_spherical(
                  [=](TestRandom& random) { return sample_spherical_cap(random.get_2d(), height); },
                  [=](Vec3) { return spherical_cap_pdf(height); }, acosf(1 - height)),
              threshold);
  }
}

TEST(Sampling, FilterSamplesMatchPdf) {
  const double threshold = get_sidak_threshold(3);
  const auto box_pdf = [](Vec2 p) { return max(fabsf(p.x), fabsf(p.y)) < 1 ? 0.25F : 0.0F; };
  EXPECT_GT(compute_filter_p_value({FilterKind::Box, 1}, box_pdf), threshold);
  EXPECT_GT(compute_filter_p_value({FilterKind::Tent, 1.5F}, tent_pdf), threshold);
  EXPECT_GT(compute_filter_p_value({FilterKind::Gaussian, 0.5F}, gaussian_pdf), threshold);
}

TEST(Sampling, IncorrectPdfIsRejected) {
  constexpr double kRejectionThreshold = 1e-9;
  const TestSurface& surface = get_examples().at("ggx_conductor");
  Material rougher = surface.material;
  rougher.roughness.value *= 1.05F;
  EXPECT_LT(compute_bsdf_p_value(surface, TestSurface(rougher), make_direction(0.9F, 0)),
            kRejectionThreshold);
  EXPECT_LT(compute_filter_p_value({FilterKind::Gaussian, 0.51F}, gaussian_pdf),
            kRejectionThreshold);
  EXPECT_LT(run_chi_square_spherical(sample_uniform_direction,
                                     [](Vec3) { return 1.03F * spherical_cap_pdf(2.0F); }),
            kRejectionThreshold);
}

}  // namespace tiletrace
