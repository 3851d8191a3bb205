// Reference values, consistency of sampling and evaluation, and edge-case inputs.
#include <gtest/gtest.h>

#include "tests/materials/examples.h"

namespace tiletrace {
namespace {

bool is_close(Vec3 a, Vec3 b, float tolerance) { return length(a - b) <= tolerance * length(b); }

bool is_valid(Vec3 value, float pdf) {
  return is_finite(value) && min_component(value) >= 0 && std::isfinite(pdf) && pdf >= 0;
}

// Whether the instantiation for F gives the same results as the one for kAllFeatures.
template <Features F>
bool matches_full_build(const TestSurface& surface, TestRandom& random) {
  const Vec3 wo = sample_uniform_direction(random);
  const Vec3 wi = sample_uniform_direction(random);
  const Vec2 u = random.get_2d();
  const float u_lobe = random.get_1d();
  const float* tables = surface.tables.data();
  const TestInputs inputs{surface.texel};
  const Bsdf bsdf = make_bsdf<F>(surface.material, tables, wo, inputs, surface.coat_normal);
  const BsdfSample sample = sample_bsdf<F>(bsdf, tables, wo, u, u_lobe);
  const BsdfSample full = surface.sample(surface.get_bsdf(wo), wo, u, u_lobe);
  return evaluate_bsdf<F>(bsdf, tables, wo, wi).value == surface.evaluate(wo, wi).value &&
         sample.direction == full.direction && is_close(sample.weight, full.weight, 1e-6F) &&
         fabsf(sample.pdf - full.pdf) <= 1e-6F * full.pdf;
}

// Each input is randomly textured, and often at a limit of its range.
Material make_edge_case_material(MaterialKind kind, TestRandom& random) {
  const auto choose_value = [&](std::initializer_list<float> values) {
    return values.begin()[static_cast<size_t>(random.get_1d() * values.size())];
  };
  const auto texture = [&] { return random.get_1d() < 0.3F ? kTextureIndex : kInvalidIndex; };
  Material m{.kind = kind,
             .distribution = random.get_1d() < 0.5F ? Distribution::Ggx : Distribution::Beckmann,
             .nonlinear = random.get_1d() < 0.5F,
             .thin = random.get_1d() < 0.5F,
             .ior = choose_value({0, 0.7F, 1, 1.5F, 1e6F}),
             .iridescence_thickness_range = {0, choose_value({0, 400, 1e30F})},
             .iridescence_ior = choose_value({0, 1, 1.3F, 1e6F})};
  for (ColorInput* input :
       {&m.color, &m.specular_color, &m.eta, &m.k, &m.sheen_color, &m.diffuse_transmission_color}) {
    *input = {splat(choose_value({0, 0.5F, 1})), texture()};
  }
  for (ScalarInput* input :
       {&m.roughness, &m.roughness_v, &m.metallic, &m.specular, &m.transmission, &m.clearcoat,
        &m.clearcoat_roughness, &m.sheen_roughness, &m.anisotropy, &m.specular_tint,
        &m.clearcoat_gloss, &m.sheen, &m.sheen_tint, &m.flatness, &m.diffuse_transmission,
        &m.iridescence, &m.iridescence_thickness}) {
    *input = {choose_value({0, 0, 1e-6F, 0.5F, 1}), texture()};
  }
  // The table of glass with varying anisotropic roughness is too slow to build repeatedly.
  if (is_refractive(m) && has_varying_roughness(m)) m.anisotropy.value = 0;
  return m;
}

bool has_valid_results(const TestSurface& surface, TestRandom& random) {
  for (const float cosine : {1.0F, 0.5F, 1e-4F, 1e-20F, 0.0F, -1e-7F, -0.5F, -1.0F}) {
    const Vec3 wo = make_direction(cosine, 7 * random.get_1d());
    const Bsdf bsdf = surface.get_bsdf(wo);
    if (!is_valid(bsdf.albedo, 0)) return false;
    for (const Vec3 wi : {wo, -wo, flip_z(-wo), Vec3{0, 1, 0}, sample_uniform_direction(random)}) {
      const BsdfValue result = surface.evaluate(bsdf, wo, wi);
      if (!is_valid(result.value, result.pdf)) return false;
    }
    for (const float u : {0.0F, 0.5F, kOneMinusEpsilon, random.get_1d()}) {
      for (const float u_lobe : {0.0F, kOneMinusEpsilon, random.get_1d()}) {
        const BsdfSample sample = surface.sample(bsdf, wo, {u, random.get_1d()}, u_lobe);
        if (!is_valid(sample.weight, sample.pdf)) return false;
        if (sample.pdf > 0 && !(fabsf(length(sample.direction) - 1) < 1e-3F)) return false;
      }
    }
  }
  return true;
}

}  // namespace

// The expected values are from BSDF.eval of Mitsuba 3.9.1, in its scalar_rgb variant.
TEST(Bsdf, MatchesMitsubaValues) {
  const Vec3 above = normalize({2, 1, 1});
  const Vec3 below = normalize({1, 0, -3});
  const Vec3 near_reflection = normalize({-2, 0, 1});
  const Vec3 down = normalize({-2, -1, -4});
  const Vec3 up = normalize({-2, 1, 3});
  struct Case {
    const char* name;
    Vec3 wo, wi, expected;
  };
  const std::vector<Case> cases{
      {"ggx_conductor", above, near_reflection, {0.41005F, 0.24148F, 0.15796F}},
      {"beckmann_conductor", above, near_reflection, {0.61995F, 0.36509F, 0.23882F}},
      {"ggx_glass", above, near_reflection, {0.018568F, 0.016505F, 0.012378F}},
      {"ggx_glass", above, down, {0.38844F, 0.22196F, 0.055491F}},
      {"ggx_glass", below, up, {0.81521F, 0.46583F, 0.11646F}},
      {"beckmann_glass", above, near_reflection, {0.021113F, 0.018767F, 0.014075F}},
      {"beckmann_glass", above, down, {0.5773F, 0.32989F, 0.082472F}},
      {"beckmann_glass", below, up, {0.95251F, 0.54429F, 0.13607F}},
      {"smooth_plastic", above, near_reflection, {0.085341F, 0.048766F, 0.012192F}},
      {"ggx_plastic", above, near_reflection, {0.075209F, 0.048871F, 0.02047F}},
      {"textured_plastic", above, near_reflection, {0.075209F, 0.048871F, 0.02047F}},
      {"nonlinear_beckmann_plastic", above, near_reflection, {0.07544F, 0.043548F, 0.01923F}},
      {"disney", above, near_reflection, {0.11294F, 0.069445F, 0.025947F}},
      {"disney_glass", above, near_reflection, {0.067224F, 0.04332F, 0.019416F}},
      {"disney_glass", above, down, {0.16416F, 0.12409F, 0.062047F}},
      {"disney_glass", below, up, {0.21072F, 0.15929F, 0.079643F}},
  };
  for (const auto& [name, wo, wi, expected] : cases) {
    const TestSurface& surface = get_examples().at(name);
    const float tolerance = surface.tables.empty() ? 1e-4F : 2e-3F;
    EXPECT_TRUE(is_close(surface.evaluate(wo, wi).value, expected, tolerance)) << name;
  }
}

TEST(Bsdf, SmoothGlassFollowsSnellAndFresnel) {
  const TestSurface glass({.kind = MaterialKind::Dielectric, .color = {splat(1)}});
  const Vec3 normal_incidence{0, 0, 1};
  EXPECT_NEAR(glass.sample(glass.get_bsdf(normal_incidence), normal_incidence, {}, 0.99F).pdf,
              0.04F, 1e-6F);

  const Vec3 wo{0.6F, 0, 0.8F};
  const BsdfSample entering = glass.sample(glass.get_bsdf(wo), wo, {}, 0);
  EXPECT_TRUE(entering.delta);
  EXPECT_TRUE(is_close(entering.direction, {-0.4F, 0, -sqrtf(0.84F)}, 1e-6F));
  EXPECT_TRUE(is_close(entering.weight, splat(1 / 2.25F), 1e-6F));

  const Vec3 beyond_critical_angle{0.8F, 0, -0.6F};
  const BsdfSample inside =
      glass.sample(glass.get_bsdf(beyond_critical_angle), beyond_critical_angle, {}, 0);
  EXPECT_TRUE(is_close(inside.direction, {-0.8F, 0, -0.6F}, 1e-6F));
  EXPECT_TRUE(is_close(inside.weight, splat(1), 1e-6F));
}

TEST(Bsdf, ThinDielectricReflectsAtBothInterfacesWithoutRefraction) {
  const TestSurface thin_glass({.kind = MaterialKind::ThinDielectric, .color = {splat(1)}});
  const Vec3 normal_incidence{0, 0, -1};
  EXPECT_NEAR(
      thin_glass.sample(thin_glass.get_bsdf(normal_incidence), normal_incidence, {}, 0.99F).pdf,
      0.08F / 1.04F, 1e-6F);
  const Vec3 wo{0.8F, 0, -0.6F};
  EXPECT_TRUE(
      is_close(thin_glass.sample(thin_glass.get_bsdf(wo), wo, {}, 0).direction, -wo, 1e-6F));
}

TEST(Bsdf, PrincipledWithoutSpecularIsLambertian) {
  const TestSurface surface({.kind = MaterialKind::Principled, .specular = {0}});
  const Vec3 wo = make_direction(0.1F, 0);
  const BsdfValue result = surface.evaluate(wo, flip_z(-wo));
  EXPECT_TRUE(is_close(result.value, splat(0.8F * 0.1F * kInvPi), 1e-6F));
  EXPECT_FLOAT_EQ(result.pdf, 0.1F * kInvPi);
}

TEST(Bsdf, SamplesAgreeWithEvaluation) {
  for (const auto& [name, surface] : get_examples()) {
    TestRandom random;
    for (int i = 0; i < 5000; ++i) {
      const Vec3 wo = sample_uniform_direction(random);
      const Bsdf bsdf = surface.get_bsdf(wo);
      const BsdfSample sample = surface.sample(bsdf, wo, random);
      if (sample.pdf == 0 || sample.delta) continue;
      const BsdfValue result = surface.evaluate(bsdf, wo, sample.direction);
      const bool crossed = sample.direction.z * wo.z < 0;
      ASSERT_TRUE(result.pdf == sample.pdf &&
                  is_close(sample.weight, result.value / result.pdf, 1e-6F) &&
                  has_non_delta_lobe<kAllFeatures>(bsdf) &&
                  (!crossed || has_transmission<kAllFeatures>(bsdf)))
          << name;
    }
  }
}

TEST(Bsdf, DeltaAndUnlitMaterialsSkipLightSampling) {
  const Vec3 wo = make_direction(0.5F, 0);
  for (const char* name : {"smooth_conductor", "smooth_glass", "thin_glass"}) {
    const Bsdf bsdf = get_examples().at(name).get_bsdf(wo);
    EXPECT_FALSE(has_non_delta_lobe<kAllFeatures>(bsdf) || has_transmission<kAllFeatures>(bsdf))
        << name;
  }
  const TestSurface unlit({.kind = MaterialKind::Unlit});
  EXPECT_FALSE(has_non_delta_lobe<kAllFeatures>(unlit.get_bsdf(wo)));
  EXPECT_EQ(unlit.sample(unlit.get_bsdf(wo), wo, {0.3F, 0.3F}, 0.5F).pdf, 0);
}

TEST(Bsdf, OneSidedSurfacesAreBlackFromBehindUnlessTheyTransmit) {
  const Vec3 wo = make_direction(-0.9F, 0);
  for (const auto& [name, source] : get_examples()) {
    TestSurface surface = source;
    surface.material.two_sided = false;
    const bool transmissive =
        surface.material.transmission.value > 0 || name.ends_with("glass") || name == "translucent";
    EXPECT_EQ(surface.sample(surface.get_bsdf(wo), wo, {0.1F, 0.1F}, 0.1F).pdf > 0, transmissive)
        << name;
  }
}

TEST(Bsdf, ReducedFeatureMasksGiveTheSameResults) {
  TestRandom random;
  for (const auto& [name, surface] : get_examples()) {
    const Material& material = surface.material;
    auto matches = matches_full_build<kFeatureAnalyticBsdfs>;
    if (material.kind == MaterialKind::Diffuse) matches = matches_full_build<0>;
    if (is_layered<kAllFeatures>(material.kind)) {
      if (material.kind == MaterialKind::Disney || is_refractive(material) ||
          material.anisotropy.value > 0 || material.iridescence.value > 0 ||
          has_diffuse_transmission(material))
        continue;
      const bool extra = material.clearcoat.value > 0 || material.transmission.value > 0 ||
                         max_component(material.sheen_color.value) > 0;
      matches = extra ? matches_full_build<kFeaturePrincipledBsdf | kFeatureCoatSheenAndThinGlass>
                      : matches_full_build<kFeaturePrincipledBsdf>;
    }
    for (int i = 0; i < 200; ++i) ASSERT_TRUE(matches(surface, random)) << name;
  }
}

TEST(Bsdf, EdgeCaseInputsGiveFiniteResults) {
  TestRandom random;
  for (int kind = 0; kind <= static_cast<int>(MaterialKind::Disney); ++kind) {
    for (int i = 0; i < 200; ++i) {
      TestSurface surface(make_edge_case_material(static_cast<MaterialKind>(kind), random));
      for (const float texel : {0.0F, 1.0F, -3.0F, 1e20F, INFINITY, NAN}) {
        surface.texel = texel;
        surface.ior_scale = texel == 1 ? 1 / 1.5F : 1;
        surface.coat_normal = make_direction(texel == 0 ? 1 : random.get_1d(), 1);
        ASSERT_TRUE(has_valid_results(surface, random))
            << "kind " << kind << ", " << i << ", " << texel;
      }
    }
  }
}

TEST(MaterialTables, AreBuiltOnlyWhereNeededAndShared) {
  std::vector<Material> materials_without_tables{
      {}, {.kind = MaterialKind::Conductor, .roughness = {0.2F}}};
  EXPECT_TRUE(build_tables(materials_without_tables).empty());

  std::vector<Material> plastics(3, {.kind = MaterialKind::Plastic, .roughness = {0.2F}});
  plastics[1].ior = 1.3F;
  plastics[2].color = {splat(0.1F)};
  EXPECT_EQ(build_tables(plastics).size(), 2 * PlasticTable::kRowSize);
  EXPECT_EQ(plastics[0].table, plastics[2].table);
}

TEST(MaterialTables, DoNotDependOnTheOtherMaterials) {
  std::vector<Material> materials;
  for (const auto& example : get_examples()) materials.push_back(example.second.material);
  const std::vector<float> tables = build_tables(materials);
  auto material = materials.begin();
  for (const auto& [name, separate] : get_examples()) {
    TestSurface combined = separate;
    combined.material = *material++;
    combined.tables = tables;
    const Vec3 wo = make_direction(0.6F, 1);
    const Vec3 wi = make_direction(0.4F, 3);
    EXPECT_EQ(combined.evaluate(wo, wi).value, separate.evaluate(wo, wi).value) << name;
  }
}

}  // namespace tiletrace
