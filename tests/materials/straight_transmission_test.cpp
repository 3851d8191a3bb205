// The split of thin glass into a straight transmittance and the remaining lobes.
#include "renderer/materials/straight_transmission.h"

#include <gtest/gtest.h>

#include "tests/materials/examples.h"

namespace tiletrace {
namespace {

std::vector<Material> list_thin_materials(float roughness) {
  const Material glass{.kind = MaterialKind::Principled,
                       .color = {{0.9F, 0.6F, 0.3F}},
                       .roughness = {roughness},
                       .transmission = {1}};
  Material layered = glass;
  layered.metallic = {0.2F};
  layered.transmission = {0.6F};
  layered.clearcoat = layered.iridescence = layered.diffuse_transmission = {0.7F};
  layered.clearcoat_roughness = layered.sheen_roughness = {0.5F};
  layered.sheen_color = {{0.2F, 0.5F, 0.3F}};
  return {{.kind = MaterialKind::ThinDielectric}, glass, layered};
}

}  // namespace

TEST(StraightTransmission, SumsWithTheRemainingLobesToTheAlbedo) {
  for (const Material& material : list_thin_materials(0.05F)) {
    const TestSurface surface(material);
    for (const float cosine : {1.0F, 0.5F, 0.2F, -0.7F}) {
      const Vec3 wo = make_direction(cosine, 1);
      Bsdf bsdf = surface.get_bsdf(wo);
      const Vec3 expected = estimate_albedo(surface, bsdf, wo);
      const Vec3 straight = get_straight_transmittance<kAllFeatures>(bsdf, wo);
      remove_straight_transmission<kAllFeatures>(bsdf);
      EXPECT_GT(straight.x, 0.05F) << cosine;
      EXPECT_LT(length(straight + estimate_albedo(surface, bsdf, wo) - expected), 0.01F) << cosine;
      EXPECT_EQ(has_transmission<kAllFeatures>(bsdf), has_diffuse_transmission(material));
    }
  }
}

TEST(StraightTransmission, RemainingSamplesMatchPdf) {
  const TestSurface surface(list_thin_materials(0.5F).back());
  const Vec3 wo = make_direction(0.6F, 1);
  Bsdf bsdf = surface.get_bsdf(wo);
  remove_straight_transmission<kAllFeatures>(bsdf);
  const double p_value = run_chi_square_spherical(
      [&](TestRandom& random) -> std::optional<Vec3> {
        const BsdfSample sample = surface.sample(bsdf, wo, random);
        if (sample.pdf == 0) return std::nullopt;
        return sample.direction;
      },
      [&](Vec3 wi) { return surface.evaluate(bsdf, wo, wi).pdf; });
  EXPECT_GT(p_value, get_sidak_threshold(1));
}

}  // namespace tiletrace
