// Light sampling of the emitters of instances.

#include <gtest/gtest.h>

#include "host/engine/frame_options.h"
#include "host/render/render_frame.h"
#include "tests/core/instancing.h"
#include "tests/core/light_sampling.h"

namespace tiletrace {
namespace {

const double kThreshold = get_sidak_threshold(4);
const Transform kShear{{1, 0, 0}, {0.3F, 0.6F, 0}, {0, 0.1F, 1.4F}};

// Two shapes with three emitters each, and a world-space emitter. None occludes another.
Scene make_triangle_instances() {
  Mesh mesh;
  add_triangle(mesh, {0.1F, 0, 1}, {0.3F, 0.2F, 1.3F}, {0.4F, 0, 1.1F});
  add_triangle(mesh, {0.45F, 0, 1}, {0.6F, 0.3F, 1}, {0.9F, 0, 1.1F});
  add_triangle(mesh, {0.4F, 0.35F, 1}, {0.5F, 0.5F, 1.1F}, {0.6F, 0.4F, 1});
  const auto rotate = [](float angle) { return make_rotation({0, 0, 1}, angle); };
  Scene scene;
  add_mesh(scene, mesh, make_emitter(splat(1)), {kShear, rotate(2) * make_scaling({2, -2, 3})});
  add_mesh(scene, mesh, make_emitter(splat(3)), {rotate(2.5F) * make_translation({0, 0, 0.5F})});
  for (Shape& shape : scene.shapes) force_instancing(scene, shape);
  for (Shape& shape : scene.shapes) shape.spheres[0].center = {0, 0, -1};
  add_mesh(scene, mesh, make_emitter(splat(2)), {rotate(4)});
  return scene;
}

Scene make_ellipsoid(Vec3 center, bool inward) {
  Scene scene;
  scene.materials = {make_emitter({1, 1, 1})};
  scene.shapes = {{.spheres = {{{0, 0, 0}, 1, 0, inward}}}};
  scene.instances = {{0, make_translation(center) * kShear * make_scaling({-1, 1, 1})}};
  return scene;
}

TEST(InstanceLights, TriangleSamplesMatchPdf) {
  EXPECT_GT(compute_p_value(make_triangle_instances(), 0.8F), kThreshold);
  EXPECT_GT(compute_p_value(make_triangle_instances(), 0.8F, 1, kNearSpecularBit), kThreshold);
  EXPECT_LT(compute_p_value(make_triangle_instances(), 0.8F, 1.03F), kThreshold);
}

TEST(InstanceLights, EllipsoidSamplesMatchPdf) {
  EXPECT_GT(compute_p_value(make_ellipsoid({0.3F, 0, 3}, false), 0.6F), kThreshold);
  EXPECT_GT(compute_p_value(make_ellipsoid({0.3F, 0, 0.4F}, true), kPi), kThreshold);
}

// A floor below the emitters. The camera sees only the floor.
Image render_floor(Scene scene, uint32_t expected_instance_count) {
  Mesh floor;
  add_triangle(floor, {-9, -9, 0}, {9, -9, 0}, {0, 9, 0});
  add_mesh(scene, floor, {});
  scene.cameras.push_back({.to_world = look_at({0, -1, 0.8F}, {0, -0.5F, 0}, {0, 0, 1})});
  RenderOptions options{.max_bounces = 1};
  options.sample_count = 16384;
  options.width = 2;
  options.height = 2;
  const FrameSettings frame = make_frame_settings(scene, options);
  const auto scene_data = std::make_shared<SceneData>(build_scene_data(std::move(scene)));
  EXPECT_EQ(scene_data->instances.size(), expected_instance_count);
  const auto device = open_cpu_device();
  Film film(frame.region, frame.sample_count);
  return render_to_film(*device, {}, device->upload(scene_data), frame, film, {}, {}).image;
}

void expect_similar_images(const Image& actual, const Image& expected) {
  for (size_t i = 0; i < expected.pixels.size(); ++i) {
    EXPECT_GT(expected.pixels[i].x, 0);
    EXPECT_NEAR(actual.pixels[i].x, expected.pixels[i].x, 0.02F * expected.pixels[i].x);
  }
}

// BSDF sampling alone would rarely hit the smaller instances, and MIS matters for the largest.
TEST(InstanceLights, ConvergeToTheImageOfCopies) {
  TestRandom random;
  Mesh panel;
  add_triangle(panel, {-1, -1, 0}, {0, 1, 0}, {1, -1, 0});
  for (const Mesh& mesh : {panel, make_closed_sphere(4, 0.3F, random)}) {
    for (const float size : {0.01F, 0.5F}) {
      Scene scene;
      add_mesh(scene, mesh, make_emitter(splat(1 / square(size))),
               {make_translation({1, 0, 2}) * kShear * make_scaling(splat(size)),
                make_translation({-1, 0, 1.5F}) * make_rotation({0, 1, 0}, -0.5F) *
                    make_scaling({-size, 2 * size, size})});
      const Image expected = render_floor(scene, 0);
      force_instancing(scene, scene.shapes[0]);
      expect_similar_images(render_floor(scene, 2), expected);
    }
  }
}

TEST(InstanceLights, EllipsoidConvergesToTheImageOfItsTessellation) {
  TestRandom random;
  const Scene ellipsoid = make_ellipsoid({0.5F, 1, 2.5F}, false);
  Scene tessellated;
  add_mesh(tessellated, make_closed_sphere(48, 0, random), ellipsoid.materials[0],
           {ellipsoid.instances[0].to_world});
  expect_similar_images(render_floor(ellipsoid, 1), render_floor(tessellated, 0));
}

TEST(InstanceLights, StoreEachShapeOnceAndHaveTightBounds) {
  TestRandom random;
  std::vector<Transform> transforms;
  transforms.reserve(1000);
  for (int i = 0; i < 1000; ++i) transforms.push_back(make_translation(sample_cube_point(random)));
  Scene scene;
  add_mesh(scene, make_random_triangles(5000, random), make_emitter({1, 1, 1}), transforms);
  const SceneData scene_data = build_scene_data(std::move(scene));
  EXPECT_EQ(scene_data.local_lights.size(), 1000U);
  EXPECT_EQ(scene_data.shape_lights.size(), 5000U);
  const Box& bounds = scene_data.base_view.emitter_bounds;
  EXPECT_GT(min_component(bounds.high), 2);
  EXPECT_LT(max_component(bounds.high), 3.1F);
}

// The pdfs of light samples, after material 0 has taken each of `emissions` in turn.
std::vector<float> sample_after_edits(Scene scene, const std::vector<float>& emissions) {
  SceneBuilder builder(scene);
  for (const float emission : emissions) {
    scene.materials[0].emission.value = splat(emission);
    builder.update({.materials = true});
  }
  const SceneData& scene_data = *builder.get_data();
  TestRandom random;
  std::vector<float> pdfs;
  const LightSampleContext context = unpack_light_context({0, 0, 0}, kOmnidirectional);
  pdfs.reserve(100);
  for (int i = 0; i < 100; ++i)
    pdfs.push_back(draw_sample(scene_data.get_host_view(), context, random).pdf);
  return pdfs;
}

TEST(InstanceLights, UpdatedEmittersEqualNewOnes) {
  Scene scene = make_triangle_instances();
  scene.punctual_lights = {{.position = {0, 0, 2}}, {.kind = PunctualLight::Kind::Sun}};
  const std::vector<float> edited = sample_after_edits(scene, {0.1F, 7});
  EXPECT_NE(edited, sample_after_edits(scene, {}));
  scene.materials[0].emission.value = splat(7);
  EXPECT_EQ(edited, sample_after_edits(scene, {}));
}

}  // namespace
}  // namespace tiletrace
