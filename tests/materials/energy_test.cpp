// White furnaces and reciprocity.
#include <gtest/gtest.h>

#include "tests/materials/examples.h"

namespace tiletrace {
namespace {

// Checks the maximum channel, which is the one that an iridescent film preserves.
void expect_albedos_within(const TestSurface& surface, float min_albedo, float max_albedo) {
  for (const float cosine : {1.0F, 0.7F, 0.4F, 0.15F, -0.15F, -0.5F, -0.8F}) {
    const Vec3 wo = make_direction(cosine, 5 * cosine);
    const float value = max_component(estimate_albedo(surface, surface.get_bsdf(wo), wo));
    EXPECT_TRUE(value >= min_albedo && value <= max_albedo)
        << value << " at cosine " << cosine << ", roughness " << surface.material.roughness.value;
  }
}

// The error of table interpolation and numerical integration.
constexpr float kTolerance = 0.015F;

void expect_furnace(Material material, float min_albedo = 1) {
  SCOPED_TRACE(testing::Message() << (material.thin ? "thin" : "solid") << ", metallic "
                                  << material.metallic.value << ", transmission "
                                  << material.transmission.value << ", coat "
                                  << material.clearcoat.value);
  material.kind = MaterialKind::Principled;
  material.color = {splat(1)};
  for (const float roughness : {0.0F, 0.1F, 0.3F, 0.6F, 1.0F}) {
    material.roughness.value = roughness;
    expect_albedos_within(TestSurface(material), min_albedo - kTolerance, 1 + kTolerance);
  }
}

}  // namespace

TEST(Furnace, PrincipledOpaquePreservesEnergy) {
  expect_furnace({});
  expect_furnace({.ior = 2.4F, .specular = {0.5F}});
  expect_furnace({.ior = 0});
  expect_furnace({.metallic = {1}});
  expect_furnace({.metallic = {0.5F}});
}

TEST(Furnace, PrincipledGlassPreservesEnergy) {
  expect_furnace({.transmission = {1}});
  expect_furnace({.thin = false, .transmission = {1}});
  expect_furnace({.thin = false, .ior = 1, .transmission = {1}});
  expect_furnace({.thin = false,
                  .ior = 2,
                  .roughness = {0, kTextureIndex},
                  .metallic = {0.2F},
                  .specular = {0.4F},
                  .transmission = {0.7F}});
}

TEST(Furnace, PrincipledAnisotropyPreservesEnergy) {
  expect_furnace({.anisotropy = {1}});
  expect_furnace({.metallic = {1}, .anisotropy = {1}});
  expect_furnace({.metallic = {1}, .anisotropy = {1, kTextureIndex}});
  expect_furnace({.transmission = {1}, .anisotropy = {0.5F}});
  expect_furnace({.thin = false, .transmission = {1}, .anisotropy = {0.7F}});
}

TEST(Furnace, ClearCoatPreservesEnergy) {
  expect_furnace({.clearcoat = {1}});
  expect_furnace({.ior = 2.4F, .clearcoat = {0.6F}, .clearcoat_roughness = {0.5F}});
  expect_furnace({.metallic = {1}, .clearcoat = {1}});
  expect_furnace({.transmission = {1}, .clearcoat = {1}, .clearcoat_roughness = {0.2F}});
  expect_furnace({.thin = false, .transmission = {1}, .clearcoat = {1}});
  expect_furnace({.metallic = {1}, .clearcoat = {1}, .anisotropy = {0.7F}}, 0.97F);
}

TEST(Furnace, SheenPreservesEnergy) {
  for (const float roughness : {0.0F, 0.3F, 1.0F}) {
    SCOPED_TRACE(roughness);
    Material material{.sheen_roughness = {roughness}, .sheen_color = {splat(1)}};
    const float min_albedo = roughness == 0 ? 0.98F : 1;  // the narrowest lobe is hard to tabulate
    expect_furnace(material, min_albedo);
    material.metallic = {1};
    expect_furnace(material, min_albedo);
    material.metallic = {0};
    material.clearcoat = {0.8F};
    expect_furnace(material, min_albedo);
    material.thin = false;
    material.transmission = {1};
    expect_furnace(material, min_albedo);
  }
}

TEST(Furnace, TexturedLayersPreserveEnergy) {
  constexpr ScalarInput kTextured{0.9F, kTextureIndex};
  expect_furnace({.roughness = kTextured,
                  .metallic = kTextured,
                  .clearcoat = kTextured,
                  .clearcoat_roughness = kTextured});
  expect_furnace({.roughness = kTextured,
                  .sheen_roughness = kTextured,
                  .sheen_color = {splat(1), kTextureIndex}});
  expect_furnace({.transmission = kTextured,
                  .clearcoat = kTextured,
                  .clearcoat_roughness = kTextured,
                  .sheen_roughness = kTextured,
                  .sheen_color = {splat(1)}},
                 0.9F);
}

TEST(Furnace, DiffuseTransmissionPreservesEnergy) {
  expect_furnace({.diffuse_transmission = {1}});
  expect_furnace({.thin = false, .metallic = {0.3F}, .diffuse_transmission = {0.5F}});
  expect_furnace({.thin = false, .transmission = {0.5F}, .diffuse_transmission = {0.8F}});
  expect_furnace({.clearcoat = {1}, .sheen_color = {splat(1)}, .diffuse_transmission = {0.5F}});
}

TEST(Furnace, IridescencePreservesTheMaximumChannel) {
  for (const float ior : {1.3F, 2.0F}) {
    for (const float thickness : {100.0F, 400.0F}) {
      SCOPED_TRACE(testing::Message() << "IOR " << ior << ", thickness " << thickness);
      Material material{.iridescence = {1},
                        .iridescence_thickness_range = {0, thickness},
                        .iridescence_ior = ior};
      expect_furnace(material, 0.97F);
      material.transmission = {1};
      expect_furnace(material, 0.97F);
      material.thin = false;
      expect_furnace(material, 0.85F);
      material.metallic = {1};
      expect_furnace(material);
    }
  }
}

TEST(Furnace, ScaledIorAddsNoEnergy) {
  for (const float ior : {1.1F, 1.5F, 2.4F}) {
    for (const float roughness : {0.0F, 0.5F, 1.0F}) {
      TestSurface glass({.kind = MaterialKind::Principled,
                         .thin = false,
                         .ior = ior,
                         .color = {splat(1)},
                         .roughness = {roughness},
                         .transmission = {1}});
      for (const float scale : {0.4F, 1 / ior, 0.8F, 0.9F, 0.98F, 1.02F, 1.1F, 1.7F}) {
        SCOPED_TRACE(testing::Message() << "IOR " << ior << ", scale " << scale);
        glass.ior_scale = scale;
        const bool is_compensated = roughness == 0 || (ior >= 1.5F && fabsf(scale - 1) < 0.03F);
        expect_albedos_within(glass, is_compensated ? 0.95F : 0.2F, 1 + kTolerance);
      }
    }
  }
}

// Disney's model is excluded: it gains energy by design, as it does in Mitsuba.
TEST(Furnace, NoWhiteMaterialAddsEnergy) {
  for (const auto& [name, surface] : get_examples()) {
    if (surface.material.kind == MaterialKind::Disney) continue;
    SCOPED_TRACE(name);
    Material white = surface.material;
    white.color = white.specular_color = white.k = white.diffuse_transmission_color = {splat(1)};
    white.eta = {};
    const bool is_delta = white.roughness.value == 0;
    expect_albedos_within(TestSurface(white), is_delta ? 0.99F : 0.4F, 1.005F);
  }
}

TEST(Reciprocity, HoldsForEveryMaterial) {
  for (const auto& [name, surface] : get_examples()) {
    // A tilted coat is not reciprocal, like any shading normal.
    if (surface.coat_normal.z < 1) continue;
    TestRandom random;
    for (int i = 0; i < 5000; ++i) {
      const Vec3 a = sample_uniform_direction(random);
      const Vec3 b = sample_uniform_direction(random);
      const auto evaluate_basic_bsdf = [&surface = surface](Vec3 wo, Vec3 wi) {
        return surface.evaluate(wo, wi).value / (fabsf(wi.z) * square(surface.get_ior(wo)));
      };
      const Vec3 forward = evaluate_basic_bsdf(a, b);
      ASSERT_LE(length(forward - evaluate_basic_bsdf(b, a)), 1e-3F * length(forward) + 1e-5F)
          << name;
    }
  }
}

}  // namespace tiletrace
