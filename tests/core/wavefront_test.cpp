// Compares the CPU device's SIMD wavefront with the scalar code that the GPU runs.

#include <gtest/gtest.h>

#include "host/device/cpu/shade_queue.h"
#include "host/device/cpu/simd_box_test.h"
#include "host/engine/frame_options.h"
#include "host/render/render_frame.h"
#include "host/support/limits.h"
#include "renderer/integrator/megakernel.h"
#include "renderer/integrator/wavefront.h"
#include "tests/core/instancing.h"
#include "tests/support/test_scenes.h"

namespace tiletrace {
namespace {

struct TileJob {
  SceneView scene;
  PathSettings settings;
  CameraView view;
  Tile tile;
  uint32_t sample_count;
};

template <Features F>
std::vector<Vec4> render_with_megakernel(const TileJob& job) {
  const Tile& tile = job.tile;
  std::vector<Vec4> image;
  for (uint32_t i = 0; i < tile.width * tile.height; ++i) {
    PixelSum sum{};
    for (Sampler sampler{make_launch_pixel(tile, i).seed, 0}; sampler.index < job.sample_count;
         ++sampler.index) {
      Path path = start_path(job.settings, job.view, i % tile.width, i / tile.width, sampler);
      Vec4 sample{};
      uint32_t ray_count = 0;
      while (trace_and_shade_bounce<F, SimdBoxTest>(job.scene, job.settings, path, sampler, sample,
                                                    ray_count)) {
      }
      add_sample(sum, sample, 0);
    }
    image.push_back(resolve_pixel(sum));
  }
  return image;
}

template <Features F, class Rays>
void trace_serially(const Wavefront& wave) {
  for (uint32_t slot = 0; slot < Rays::get_count(wave); ++slot) {
    Rays rays;
    const Ray ray = rays.load_ray(wave, slot);
    const Hit hit = trace_ray<F, Rays::kQuery, SimdBoxTest>(wave.scene, ray);
    if (Rays::kQuery == Query::Any && needs_transmittance(hit, get_shadow_media(wave, slot))) {
      attenuate_shadow_ray<kAllFeatures, SimdBoxTest>(wave, wave.scene, slot);
    } else {
      rays.store_result(wave, hit);
    }
  }
}

// Calls the stages as the GPU's wavefront kernels do, with one pixel's samples per launch.
template <Features F>
std::vector<Vec4> render_with_wavefront_stages(const TileJob& job) {
  const Tile& tile = job.tile;
  std::vector<std::vector<Vec4>> arrays(10, std::vector<Vec4>(job.sample_count));
  const auto array = [&arrays](int i) { return arrays[i].data(); };
  std::vector<Hit> hits(job.sample_count);
  std::vector<uint32_t> path_media(job.sample_count);
  std::vector<float> crossed_distances(job.sample_count);
  std::vector<Vec4> image;
  for (uint32_t i = 0; i < tile.width * tile.height; ++i) {
    LaunchPixel pixel = make_launch_pixel(tile, i);
    QueueCounters counters[2] = {};
    Wavefront wave{.scene = job.scene,
                   .settings = job.settings,
                   .views = &job.view,
                   .sample_count = job.sample_count,
                   .sample_count_reciprocal = compute_sample_count_reciprocal(job.sample_count),
                   .pixels = &pixel,
                   .radiance = array(0),
                   .path_media = path_media.data(),
                   .crossed_distances = crossed_distances.data(),
                   .paths = {array(1), array(2), array(3)},
                   .next_paths = {array(4), array(5), array(6)},
                   .hits = hits.data(),
                   .shadows = {array(7), array(8), array(9)},
                   .counters = counters};
    for (QueuedPath entry{}; entry.path_index < job.sample_count; ++entry.path_index) {
      if (generate_path(wave, entry)) write_path(wave.paths, counters[0].path_count++, entry);
    }
    while (counters[0].path_count > 0) {
      trace_serially<F, PathRays>(wave);
      for (uint32_t slot = 0; slot < counters[0].path_count; ++slot) shade_scalar<F>(wave, slot);
      trace_serially<F, ShadowRays>(wave);
      std::swap(wave.paths, wave.next_paths);
      counters[0] = std::exchange(counters[1], {});
    }
    PixelSum sum{};
    for (const Vec4& sample : arrays[0]) add_sample(sum, sample, 0);
    image.push_back(resolve_pixel(sum));
  }
  return image;
}

template <Features F>
void expect_bitwise_identical_integrators(Scene scene, RenderOptions options = {}) {
  options.sample_count = 7;
  options.width = 40;
  options.height = 24;
  const FrameSettings frame = make_frame_settings(scene, options);
  const auto device = open_cpu_device();
  const auto uploaded =
      device->upload(std::make_shared<SceneData>(build_scene_data(std::move(scene))));
  ASSERT_EQ(uploaded->features & ~F, 0U);
  Film film(frame.region, frame.sample_count);
  const Image expected = render_to_film(*device, {}, uploaded, frame, film, {}, {}).image;
  EXPECT_GT(expected.at(20, 12).x, 0);
  const TileJob job{uploaded->view,
                    frame.path_settings,
                    make_camera_view(frame),
                    {.width = frame.width, .height = frame.height, .seed = frame.seed},
                    frame.sample_count};
  EXPECT_TRUE(render_with_megakernel<F>(job) == expected.pixels);
  EXPECT_TRUE(render_with_wavefront_stages<F>(job) == expected.pixels);
  if (options.transparent.value_or(false)) {
    EXPECT_EQ(expected.at(0, 0).w, 0);
  }
}

// SIMD lanes and diffuse-only kernels use a diffuse fast path, which rounds differently. These
// scenes therefore do not mix diffuse and glossy surfaces, and their emitters are black.
Material make_black_emitter(Vec3 radiance) {
  return {.color = {{0, 0, 0}}, .emission = {radiance}};
}

Mesh make_smooth_sphere(TestRandom& random) {
  Mesh sphere = make_closed_sphere(6, 0, random);
  sphere.normals = sphere.positions;
  for (const Vec3& position : sphere.positions)
    sphere.uvs[0].push_back({position.x * 3, position.y});
  return sphere;
}

Scene make_scene_with_all_light_types(TestRandom& random) {
  Scene scene;
  add_mesh(scene, make_random_triangles(30, random), make_black_emitter({9, 5, 2}));
  scene.spheres.push_back({.center = {1, 1, 0}, .radius = 0.3F, .material = 0});
  scene.punctual_lights.push_back({.kind = PunctualLight::Kind::Point, .position = {0, 2, 1}});
  scene.punctual_lights.push_back({.kind = PunctualLight::Kind::Sun});
  Bitmap image{.width = 8, .height = 4};
  for (int i = 0; i < 8 * 4 * 4; ++i)
    image.bytes.push_back(static_cast<uint8_t>(255 * random.get_1d()));
  scene.images = {std::make_shared<Bitmap>(image)};
  scene.textures.push_back({.image = 0});
  scene.environment = Environment{.image = 0};
  return scene;
}

TEST(Wavefront, SimdMatchesScalarOnDiffuseSurfaces) {
  TestRandom random;
  Scene scene;
  add_mesh(scene, make_random_triangles(300, random), {});
  add_mesh(scene, make_random_triangles(300, random), {.two_sided = false});
  add_mesh(scene, make_random_triangles(30, random), make_emitter({9, 5, 2}));
  add_mesh(scene, make_smooth_sphere(random), {}, {make_scaling(splat(0.6F))});
  expect_bitwise_identical_integrators<0>(std::move(scene), {.max_bounces = 3});
}

TEST(Wavefront, SimdMatchesScalarForEveryLightAndFilter) {
  for (const FilterKind filter : {FilterKind::Tent, FilterKind::Gaussian}) {
    TestRandom random;
    Scene scene = make_scene_with_all_light_types(random);
    add_mesh(scene, make_random_triangles(300, random), {});
    add_mesh(scene, make_smooth_sphere(random), {.color = {{1, 1, 1}, 0}},
             {make_scaling(splat(0.6F))});
    scene.cameras.push_back(
        {.to_world = make_translation({0, 0, 3}), .aperture_radius = 0.05F, .far_clip = 3.2F});
    expect_bitwise_identical_integrators<kFeatureSpheres | kFeatureTextures |
                                         kFeaturePunctualAndEnvironmentLights>(
        std::move(scene), {.filter = Filter{filter}});
  }
}

TEST(Wavefront, SimdMatchesScalarOnGlossySurfacesAndInMedia) {
  // With a stride of 2, lanes mix meshes with and without raw normals.
  for (const size_t raw_normals_stride : {1, 2, 1000}) {
    TestRandom random;
    Scene scene = make_scene_with_all_light_types(random);
    for (const MaterialKind kind : {MaterialKind::Conductor, MaterialKind::Plastic,
                                    MaterialKind::ThinDielectric, MaterialKind::Principled}) {
      add_mesh(scene, make_random_triangles(150, random), {.kind = kind, .roughness = {0.3F}});
      add_mesh(scene, make_random_triangles(150, random),
               {.kind = kind, .alpha_mode = AlphaMode::Blend, .opacity = {0.5F}});
    }
    add_mesh(scene, make_random_triangles(150, random),
             {.kind = MaterialKind::Conductor, .roughness = {0.05F}});
    add_mesh(scene, make_random_triangles(150, random),
             {.kind = MaterialKind::Principled, .transmission = {1}});
    add_mesh(scene, make_random_triangles(150, random),
             {.kind = MaterialKind::Principled, .culls_back_faces = true});
    add_mesh(scene, make_smooth_sphere(random),
             {.kind = MaterialKind::Dielectric, .absorption = {1, 2, 0}},
             {make_scaling(splat(0.8F))});
    add_mesh(scene, make_smooth_sphere(random),
             {.kind = MaterialKind::Conductor, .roughness = {0.3F}},
             {make_translation({0.5F, 0, 0.5F}) * make_scaling(splat(0.4F))});
    for (size_t i = 0; i < scene.shapes.size(); i += raw_normals_stride) {
      scene.shapes[i].meshes[0].raw_normals = true;
    }
    expect_bitwise_identical_integrators<kAllFeatures>(std::move(scene), {.transparent = true});
  }
}

// Lanes mix instanced and world-space conductors. Instanced diffuse surfaces have no fast path.
TEST(Wavefront, SimdMatchesScalarOnInstances) {
  TestRandom random;
  Scene scene = make_scene_with_all_light_types(random);
  const std::vector<Transform> transforms{
      make_rotation(normalize({1, 2, 3}), 1) * make_scaling({0.7F, 0.4F, 0.6F}),
      make_translation({0.6F, 0, 0.4F}) * make_scaling({-0.3F, 0.5F, 0.4F})};
  const Material conductor{.kind = MaterialKind::Conductor, .roughness = {0.3F}};
  const auto add_instances = [&](Mesh mesh, const Material& material) {
    add_mesh(scene, std::move(mesh), material, transforms);
    force_instancing(scene, scene.shapes.back());
  };
  add_mesh(scene, make_random_triangles(150, random), conductor);
  add_instances(make_smooth_sphere(random), {.color = {{1, 1, 1}, 0}});
  add_instances(make_random_triangles(300, random), conductor);
  add_instances(make_random_triangles(300, random), {.two_sided = false});
  add_instances(make_random_triangles(300, random),
                {.kind = MaterialKind::Principled, .culls_back_faces = true});
  add_instances(make_random_triangles(30, random), make_black_emitter({2, 5, 9}));
  expect_bitwise_identical_integrators<kAllFeatures>(std::move(scene));
}

TEST(Wavefront, QueuesPreserveTheMaximumOfEachPathField) {
  Vec4 arrays[3];
  std::vector<uint32_t> path_media(kMaxPathsPerLaunch, UINT32_MAX);
  float crossed_distance = 0;
  const Wavefront wave{.path_media = path_media.data(),
                       .crossed_distances = &crossed_distance,
                       .paths = {arrays, arrays + 1, arrays + 2}};
  const auto get_fields = [](QueuedPath& entry) {
    Path& path = entry.path;
    return std::array{&entry.path_index,          &path.flags,
                      &path.segment_index,        &path.crossing_count,
                      &path.packed_light_context, &path.media};
  };
  const uint32_t maxima[] = {kMaxPathsPerLaunch - 1,
                             kPathCameraRay | kPathSkipMis | kPathCrossed,
                             limits::kMaxBounceCount + kMaxCrossingCount,
                             kMaxCrossingCount,
                             kOmnidirectional | kNearSpecularBit,
                             UINT32_MAX};
  for (size_t field = 0; field < std::size(maxima); ++field) {
    QueuedPath entry{};
    *get_fields(entry)[field] = maxima[field];
    write_path(wave.paths, 0U, entry);
    entry = read_path<kAllFeatures>(wave, 0);
    for (size_t i = 0; i < std::size(maxima); ++i) {
      EXPECT_EQ(*get_fields(entry)[i], i == field ? maxima[i] : 0) << "written field " << field;
    }
  }
}

TEST(Wavefront, MapsPathIndexToPixelIndex) {
  for (const uint32_t sample_count : {1U, 3U, 255U, 4095U, kMaxSamplesPerLaunch}) {
    Wavefront wave{};
    wave.sample_count_reciprocal = compute_sample_count_reciprocal(sample_count);
    for (uint32_t path_index = kMaxPathsPerLaunch - 20'000; path_index < kMaxPathsPerLaunch;
         ++path_index) {
      ASSERT_EQ(get_pixel_index(wave, path_index), path_index / sample_count);
    }
  }
}

TEST(Film, SaturatesAndIgnoresNans) {
  PixelSum sum{};
  add_sample(sum, {NAN, INFINITY, -1, 0}, 0);
  EXPECT_TRUE((resolve_pixel(sum) == Vec4{0, kMaxSampleValue, 0, 1}));
  for (int i = 0; i < 20; ++i) sum = sum + sum;
  EXPECT_EQ(sum.green, UINT64_MAX);
}

}  // namespace
}  // namespace tiletrace
