
#include <gtest/gtest.h>

#include "host/scene/transform_scene.h"
#include "renderer/sampling/sobol.h"
#include "tests/core/light_sampling.h"

namespace tiletrace {
namespace {

constexpr Features F = kAllFeatures;
const double kThreshold = get_sidak_threshold(5);

Scene make_triangle_lights() {
  Scene scene;
  for (int i = 0; i < 5; ++i) {
    Mesh mesh;
    add_triangle(mesh, {0.1F, 0, 1}, {0.5F, 0.6F, 1.3F}, {0.9F, 0, 1.1F});
    const auto index = static_cast<float>(i);
    add_mesh(scene, mesh, make_emitter(splat(1 + index)),
             {make_rotation({0, 0, 1}, 1.2F * index) * make_scaling(splat(1 + index))});
  }
  return scene;
}

Scene make_sphere_light(Vec3 center, bool inward) {
  Scene scene;
  scene.materials = {make_emitter({1, 1, 1})};
  scene.spheres = {{center, 1, 0, inward}};
  return scene;
}

Scene make_random_environment() {
  TestRandom random(3);
  Bitmap image{.width = 50, .height = 25, .is_linear = true};
  for (int i = 0; i < 50 * 25; ++i)
    image.floats.push_back(with_w(splat(i % 97 == 0 ? 20 : random.get_1d()), 1));
  Scene scene;
  scene.images = {std::make_shared<Bitmap>(image)};
  scene.environment = Environment{.image = 0, .to_world = make_rotation(normalize({1, 2, 3}), 1)};
  return scene;
}

TEST(LightSampling, TriangleSamplesMatchPdf) {
  EXPECT_GT(compute_p_value(make_triangle_lights(), 0.8F), kThreshold);
  EXPECT_GT(compute_p_value(make_triangle_lights(), 0.8F, 1, kNearSpecularBit), kThreshold);
}
TEST(LightSampling, SphereSamplesMatchPdf) {
  EXPECT_GT(compute_p_value(make_sphere_light({0.3F, 0, 3}, false), 0.5F), kThreshold);
}
TEST(LightSampling, SphereSamplesFromInsideMatchPdf) {
  EXPECT_GT(compute_p_value(make_sphere_light({0.3F, 0, 0.4F}, true), kPi), kThreshold);
}
TEST(LightSampling, EnvironmentMapSamplesMatchPdf) {
  EXPECT_GT(compute_p_value(make_random_environment(), kPi), kThreshold);
}
TEST(LightSampling, IncorrectPdfIsRejected) {
  EXPECT_LT(compute_p_value(make_triangle_lights(), 0.8F, 1.03F), kThreshold);
}

TEST(LightSampling, SampledPdfEqualsEvaluatedPdf) {
  for (const Scene& scene :
       {make_triangle_lights(), make_sphere_light({1, 1, 3}, false), make_random_environment()}) {
    const SceneData scene_data = build_scene_data(Scene(scene));
    const LightSampleContext context = unpack_light_context({0, 0, 0}, kOmnidirectional);
    TestRandom random;
    int match_count = 0;  // a sample on a boundary may round to the neighboring light or bin
    for (int i = 0; i < 10'000; ++i) {
      const LightSample sample = draw_sample(scene_data.get_host_view(), context, random);
      match_count +=
          fabsf(evaluate_light_pdf(scene_data.get_host_view(), context, sample.direction) /
                    sample.pdf -
                1) < 2e-3F
              ? 1
              : 0;
    }
    EXPECT_GT(match_count, 9990);
  }
}

float get_irradiance(const LightSample& sample) {
  return sample.pdf > 0 ? sample.radiance.x * max(sample.direction.y, 0.0F) / sample.pdf : 0.0F;
}

TEST(LightSampling, PunctualLightsSumToExpectedIrradiance) {
  Scene scene;
  scene.punctual_lights = {
      {PunctualLight::Kind::Point, splat(8), {0, 2, 0}},
      {PunctualLight::Kind::Point, splat(50), {0, -2, 0}},
      {PunctualLight::Kind::Spot, splat(125), {4, 3, 0}, {-0.8F, -0.6F, 0}, 0.1F, 0.2F},
      {PunctualLight::Kind::Spot, splat(99), {0, 1, 0}, {1, 0, 0}, 0.1F, 0.2F},
      {PunctualLight::Kind::Sun, splat(1), {}, {0, -1, 0}},
      {PunctualLight::Kind::Sun, splat(5), {}, {0.6F, -0.8F, 0}}};
  const SceneData scene_data = build_scene_data(std::move(scene));
  const LightSampleContext context =
      unpack_light_context({0, 0, 0}, pack_unit_vector<8>({0, 1, 0}));
  double sum = 0;
  for (uint32_t i = 0; i < 65536; ++i) {
    sum += get_irradiance(
        sample_lights<F>(scene_data.get_host_view(), context, Sampler{1, i}.get_2d(0), 0.5F));
  }
  EXPECT_NEAR(sum / 65536, 2 + 0 + 3 + 0 + 1 + 4, 0.02);
}

// The irradiance from the scene's only light, on a surface at `position` that faces it.
Vec3 compute_irradiance(Scene scene, Vec3 position) {
  const SceneData scene_data = build_scene_data(std::move(scene));
  const LightSample sample =
      sample_lights<F>(scene_data.get_host_view(), unpack_light_context(position, kOmnidirectional),
                       {0.5F, 0.5F}, 0);
  return sample.radiance / sample.pdf;
}

TEST(PunctualLights, FadeToZeroAtTheirRange) {
  for (const auto kind : {PunctualLight::Kind::Point, PunctualLight::Kind::Spot}) {
    Scene scene{.punctual_lights = {{.kind = kind, .strength = splat(8)}}};
    EXPECT_EQ(compute_irradiance(scene, {0, -2, 0}).x, 2);
    scene.punctual_lights[0].range = 4;
    EXPECT_FLOAT_EQ(compute_irradiance(scene, {0, -2, 0}).x, 2 * 15.0F / 16);
    EXPECT_EQ(compute_irradiance(scene, {0, -4, 0}).x, 0);
    EXPECT_EQ(compute_irradiance(scene, {0, -9, 0}).x, 0);
    EXPECT_EQ(compute_irradiance(scene, {2, 0, 0}).x > 0, kind == PunctualLight::Kind::Point);
  }
}

TEST(PunctualLights, ScalingTheSceneScalesTheirRange) {
  for (const float scale : {1e-3F, 1e3F}) {
    Scene scene{.punctual_lights = {{.strength = splat(9), .range = 6}, {}}};
    transform_scene(scene, make_scaling(splat(scale)));
    EXPECT_EQ(scene.punctual_lights[1].range, kLargeFloat);
    scene.punctual_lights.pop_back();
    EXPECT_NEAR(compute_irradiance(scene, {3 * scale, 0, 0}).x, 15.0F / 16, 1e-5);
  }
}

TEST(PunctualLights, ProjectTheirTextureInAScaledConeThatRotatesWithTheScene) {
  Scene scene;
  scene.textures = {{.even_color = {1, 0, 0}, .odd_color = {0, 0, 1}}};
  scene.punctual_lights = {{.kind = PunctualLight::Kind::Spot,
                            .inner_angle = 0.7F,
                            .projection = SpotProjection{make_scaling({4, 1, 1}), 0}}};
  for (const Transform& rotation : {Transform{}, make_rotation(normalize({1, 2, 3}), 1)}) {
    const auto compute_intensity = [&](Vec3 direction) {
      Scene rotated = scene;
      transform_scene(rotated, rotation);
      return compute_irradiance(rotated, transform_vector(rotation, normalize(direction)));
    };
    EXPECT_LT(length(compute_intensity({2, 0.2F, 1}) - Vec3{1, 0, 0}), 1e-5);
    EXPECT_LT(length(compute_intensity({-2, 0.2F, 1}) - Vec3{0, 0, 1}), 1e-5);
    EXPECT_EQ(compute_intensity({0.2F, 2, 1}), splat(0));
  }
}

// The lights have equal power, so power sampling is uniform sampling.
TEST(LightTree, IsUnbiasedWithLowerVarianceThanPowerSampling) {
  constexpr int kLightCount = 10'000;
  TestRandom random;
  Scene scene;
  for (int i = 0; i < kLightCount; ++i) {
    scene.punctual_lights.push_back(
        {.position = sample_cube_point(random) * Vec3{50, 0.3F, 50} + Vec3{0, 1, 0}});
  }
  const SceneData scene_data = build_scene_data(std::move(scene));
  const LightSampleContext context =
      unpack_light_context({3, 0, 7}, pack_unit_vector<8>({0, 1, 0}));
  double expected = 0;
  double power_second_moment = 0;
  for (const Light& light : scene_data.local_lights) {
    const double value = get_irradiance(
        sample_punctual_light<F>(scene_data.get_host_view(), light, context.position));
    expected += value;
    power_second_moment += value * value * kLightCount;
  }
  constexpr int kSampleCount = 200'000;
  double mean = 0;
  double variance = 0;
  for (int i = 0; i < kSampleCount; ++i) {
    const double value = get_irradiance(draw_sample(scene_data.get_host_view(), context, random));
    mean += value / kSampleCount;
    variance += (value - expected) * (value - expected) / kSampleCount;
  }
  EXPECT_NEAR(mean, expected, 4 * std::sqrt(variance / kSampleCount));
  EXPECT_LT(25 * variance, power_second_moment - expected * expected);
}

// Three equal point lights. The specular direction points at the first.
TEST(LightTree, PrefersSpecularDirectionWithoutBias) {
  Scene scene;
  for (const float x : {-2.0F, 0.0F, 2.0F})
    scene.punctual_lights.push_back({.position = {x, 2, 0}});
  const SceneData scene_data = build_scene_data(std::move(scene));
  const LightSampleContext context =
      unpack_light_context({0, 0, 0}, pack_unit_vector<8>({-2, 2, 0}) | kNearSpecularBit);
  constexpr uint32_t kSampleCount = 1 << 18;
  double selection_fractions[3] = {};
  double irradiances[3] = {};
  for (uint32_t i = 0; i < kSampleCount; ++i) {
    const LightSample sample =
        sample_lights<F>(scene_data.get_host_view(), context, Sampler{1, i}.get_2d(0), 0.5F);
    const auto light_index = static_cast<size_t>(sample.target.x / 2 + 1);
    selection_fractions[light_index] += 1.0 / kSampleCount;
    irradiances[light_index] += get_irradiance(sample) / kSampleCount;
  }
  EXPECT_GT(selection_fractions[0], 0.75);
  for (const Light& light : scene_data.local_lights) {
    const double expected = get_irradiance(
        sample_punctual_light<F>(scene_data.get_host_view(), light, context.position));
    EXPECT_NEAR(irradiances[static_cast<size_t>(light.a.x / 2 + 1)], expected, 0.005 * expected);
  }
}

}  // namespace
}  // namespace tiletrace
