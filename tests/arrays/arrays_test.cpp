// RenderEngine::render_arrays must give the pixels and passes of frames that are rendered alone.

#include <gmock/gmock.h>

#include <thread>

#include "host/engine/render_engine.h"
#include "tests/support/random_editor.h"

namespace tiletrace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Bytes = std::vector<std::byte>;

Bytes copy_frame(const ResultArray& array, size_t frame_index) {
  Bytes bytes(array.buffer->get_size_bytes());
  array.buffer->copy_to_host(bytes.data());
  const size_t frame_bytes = bytes.size() / array.frame_count;
  return {bytes.data() + frame_index * frame_bytes, bytes.data() + (frame_index + 1) * frame_bytes};
}

Bytes copy_bytes(const auto& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

// A floor, a static emitter, a point light and `count` small objects, every fifth one emissive.
Scene make_crowded_scene(uint32_t count) {
  TestRandom random;
  Scene scene;
  for (uint32_t i = 0; i < count; ++i) {
    add_mesh(scene, make_closed_sphere(3, 0.3F, random),
             i % 5 == 0 ? make_emitter(splat(4)) : Material{}, {make_scaling(splat(0.1F))});
  }
  Mesh floor;
  add_triangle(floor, {-9, -1, 5}, {9, -1, 5}, {0, -1, -9});
  add_mesh(scene, floor, {});
  add_mesh(scene, make_random_triangles(5, random), make_emitter(splat(9)));
  scene.punctual_lights.push_back({.position = {0, 2, 1}});
  scene.cameras.push_back({.to_world = make_translation({0, 0, 4})});
  complete_names(scene);
  return scene;
}

class ArraysTest : public testing::TestWithParam<DeviceChoice::Kind> {
 protected:
  void SetUp() override {
    if (GetParam() == DeviceChoice::Kind::Auto && !context_->get_device().get_info().is_gpu) {
      GTEST_SKIP() << "no GPU";
    }
  }

  // Each frame has its own camera and seed.
  void load_scene(Scene scene, uint32_t frame_count) {
    Warnings warnings;
    engine_ = std::make_unique<RenderEngine>(
        *context_,
        RenderConfig{.options = options_,
                     .memory_scene = std::make_shared<Scene>(std::move(scene))},
        warnings);
    frames_.assign(frame_count, make_frame_settings(engine_->get_scene(), options_));
    for (uint32_t i = 0; i < frame_count; ++i) {
      frames_[i].camera.to_world.origin.x += 0.02F * to_float(i);
      frames_[i].seed = i;
    }
    engine_->keep_editable();
    engine_->build_scene(frames_);
    engine_->upload_scene();
  }

  FrameArrays render_arrays(std::span<const NodeTransforms> transforms = {},
                            ColorFormat format = ColorFormat::LinearFloat) {
    return engine_->render_arrays({frames_, format, transforms}).value();
  }

  Image render_alone(uint32_t index) {
    Image image = engine_->render_image(frames_[index], {}).image;
    engine_->postprocess_frame(frames_[index], image);
    return image;
  }

  Bytes trace_pass_alone(uint32_t index, const Pass& pass) {
    std::vector<PassPixel> pixels(get_pixel_count(frames_[index].region));
    context_->get_device().trace_passes(engine_->get_device_scene(),
                                        make_pass_view(frames_[index], pass.group), pixels.data());
    Bytes bytes;
    for (const PassPixel& pixel : pixels) {
      const auto* first = reinterpret_cast<const std::byte*>(&pixel) + pass.offset;
      bytes.insert(bytes.end(), first, first + pass.channels.size() * sizeof(float));
    }
    return bytes;
  }

  // Leaves the scene with the transforms of the last view.
  void expect_frames_rendered_alone(const FrameArrays& arrays,
                                    std::span<const NodeTransforms> transforms = {}) {
    ASSERT_EQ(arrays.passes.size(), options_.passes.size());
    for (uint32_t i = 0; i < frames_.size(); ++i) {
      for (const auto& [node, to_world] : transforms)
        engine_->get_editor().set_transform(node, to_world[i]);
      engine_->commit_edits();
      EXPECT_TRUE(copy_frame(arrays.color, i) == copy_bytes(render_alone(i).pixels)) << i;
      for (size_t j = 0; j < arrays.passes.size(); ++j) {
        EXPECT_TRUE(copy_frame(arrays.passes[j], i) == trace_pass_alone(i, options_.passes[j]))
            << "frame " << i << ", pass " << arrays.passes[j].name;
      }
    }
  }

  // Places each of the first `node_count` nodes at random in every view.
  std::vector<NodeTransforms> scatter_nodes(uint32_t node_count) {
    TestRandom random;
    storage_.resize(node_count * frames_.size());
    for (Transform& transform : storage_) {
      transform = make_translation(sample_cube_point(random)) *
                  make_rotation({0, 0.6F, 0.8F}, 6 * random.get_1d()) * make_scaling(splat(2));
    }
    std::vector<NodeTransforms> transforms;
    transforms.reserve(node_count);
    for (uint32_t node = 0; node < node_count; ++node)
      transforms.push_back({node, {&storage_[node * frames_.size()], frames_.size()}});
    return transforms;
  }

  RenderOptions options_{.sample_count = 2,
                         .width = 24,
                         .height = 20,
                         .passes = parse_passes("depth,normal,object"),
                         .device = {GetParam()}};
  std::unique_ptr<RenderContext> context_ = std::make_unique<RenderContext>(options_);
  std::unique_ptr<RenderEngine> engine_;
  std::vector<FrameSettings> frames_;
  std::vector<Transform> storage_;
};

TEST_P(ArraysTest, CroppedFramesShareLaunches) {
  options_.width = options_.height = 100;
  options_.crop = Region{13, 40, 70, 9};
  options_.passes = parse_passes("all");
  load_scene(RandomEditor(0).make_scene(), 5);
  const FrameArrays arrays = render_arrays();
  const ResultArray& color = arrays.color;
  EXPECT_EQ((std::array{color.frame_count, color.height, color.width, color.channel_count}),
            (std::array{5U, 9U, 70U, 4U}));
  EXPECT_EQ(arrays.launch_count, 1U);
  EXPECT_EQ(arrays.path_count, 5U * 9 * 70 * 2);
  EXPECT_EQ(arrays.passes.back().element_type, ElementType::Uint32);
  expect_frames_rendered_alone(arrays);
}

TEST_P(ArraysTest, FramesMaySpanLaunches) {
  options_.sample_count = 7;
  context_->set_launch_settings({.tile_size = 16, .tiles_per_launch = 3});
  load_scene(make_crowded_scene(3), 3);
  const auto transforms = scatter_nodes(3);
  const FrameArrays arrays = render_arrays(transforms);
  EXPECT_GE(arrays.launch_count, 4U);
  expect_frames_rendered_alone(arrays, transforms);
}

TEST_P(ArraysTest, SamplesMaySpanLaunches) {
  options_.width = options_.height = 2;
  options_.sample_count = kMaxSamplesPerLaunch + 1;
  load_scene(RandomEditor(0).make_scene(), 2);
  expect_frames_rendered_alone(render_arrays());
}

TEST_P(ArraysTest, SrgbBytesEqualThoseOfTheHost) {
  options_.exposure = 1.5F;
  options_.passes.clear();
  load_scene(make_crowded_scene(1), 2);
  for (FrameSettings& frame : frames_) frame.path_settings.transparent = true;
  for (const Tonemap tonemap : {Tonemap::None, Tonemap::Neutral, Tonemap::Aces, Tonemap::Agx}) {
    for (const bool has_alpha : {false, true}) {
      options_.tonemap = tonemap;
      options_.transparent = has_alpha;
      options_.background = Vec3{0.2F, 0.4F, 0.9F};
      engine_->set_options(options_);
      const ResultArray color = render_arrays({}, ColorFormat::Srgb8).color;
      EXPECT_EQ(color.channel_count, has_alpha ? 4U : 3U);
      const auto display = make_display_transform(engine_->get_write_options(frames_[1]));
      EXPECT_TRUE(copy_frame(color, 1) == copy_bytes(convert_to_srgb(render_alone(1), display)))
          << get_tonemap_name(tonemap);
    }
  }
}

TEST_P(ArraysTest, GlareAndAdaptiveSamplingUseTheHostFilm) {
  options_.glare.enabled = true;
  options_.sample_count = 32;
  options_.noise_threshold = 0.5F;
  load_scene(make_crowded_scene(2), 2);
  const auto transforms = scatter_nodes(2);
  expect_frames_rendered_alone(render_arrays(transforms), transforms);
}

TEST_P(ArraysTest, ViewsWithMovedEmittersShareOneLaunch) {
  for (const uint32_t object_count : {1, 8, 9, 80}) {
    load_scene(make_crowded_scene(object_count), 4);
    const auto transforms = scatter_nodes(object_count);
    const FrameArrays arrays = render_arrays(transforms);
    EXPECT_EQ(arrays.launch_count, 1U);
    expect_frames_rendered_alone(arrays, transforms);
  }
}

TEST_P(ArraysTest, EveryPassGroupFollowsTheTransforms) {
  for (const char* passes : {"position,uv,filtered_normal,object", "object_position"}) {
    options_.passes = parse_passes(passes);
    load_scene(make_crowded_scene(3), 2);
    const auto transforms = scatter_nodes(3);
    expect_frames_rendered_alone(render_arrays(transforms), transforms);
  }
}

// Includes hierarchies, hidden objects, spheres, and mirroring and singular transforms.
TEST_P(ArraysTest, RandomViewsHaveThePixelsOfEditedScenes) {
  uint32_t shared_count = 0;
  uint32_t separate_count = 0;
  for (uint32_t seed = 0; seed < 10; ++seed) {
    RandomEditor random(seed);
    load_scene(random.make_scene(), 2);
    for (uint32_t step = 0; step < 6; ++step) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
      for (uint32_t i = 0; i < 3; ++i) random.apply_edit(engine_->get_editor());
      const auto transforms = random.make_view_transforms(engine_->get_scene(), 2, storage_);
      for (const NodeTransforms& entry : transforms) engine_->get_editor().make_dynamic(entry.node);
      engine_->commit_edits();
      const Image own_image = render_alone(0);
      const FrameArrays arrays = render_arrays(transforms);
      ++(arrays.launch_count == 1 ? shared_count : separate_count);
      EXPECT_TRUE(render_alone(0).pixels == own_image.pixels);
      expect_frames_rendered_alone(arrays, transforms);
    }
  }
  EXPECT_GT(shared_count, 25U);
  EXPECT_GT(separate_count, 5U);
}

TEST_P(ArraysTest, RepeatedViewsDoNotGrowTheScene) {
  load_scene(make_crowded_scene(9), 3);
  const auto transforms = scatter_nodes(9);
  const Bytes expected = copy_frame(render_arrays(transforms).color, 2);
  const size_t scene_bytes = engine_->get_device_scene().bytes;
  for (int i = 0; i < 20; ++i)
    EXPECT_TRUE(copy_frame(render_arrays(transforms).color, 2) == expected);
  EXPECT_EQ(engine_->get_device_scene().bytes, scene_bytes);
}

TEST_P(ArraysTest, AResultOutlivesItsDeviceAndThread) {
  load_scene(RandomEditor(0).make_scene(), 1);
  const Bytes expected = copy_bytes(render_alone(0).pixels);
  ResultArray color = render_arrays().color;
  frames_[0].seed = 7;
  EXPECT_FALSE(copy_frame(render_arrays().color, 0) == expected);
  engine_.reset();
  context_.reset();
  std::jthread([&expected, array = std::move(color)]() mutable {
    array.buffer->make_stream_wait(1);
    EXPECT_TRUE(copy_frame(array, 0) == expected);
    array.buffer.reset();
  });
}

TEST_P(ArraysTest, ProgressCanStopOrThrow) {
  context_->set_launch_settings({.tiles_per_launch = 1});
  load_scene(RandomEditor(0).make_scene(), 8);
  std::vector<double> fractions;
  const auto record_until = [&fractions](double limit) {
    fractions.clear();
    return
        [&fractions, limit](double fraction) { return fractions.emplace_back(fraction) < limit; };
  };
  EXPECT_FALSE(engine_->render_arrays({frames_}, record_until(0.25)));
  EXPECT_EQ(fractions.back(), 0.25);
  const auto interrupt = [](double fraction) { return fraction > 0 ? throw Error("stop") : true; };
  EXPECT_THROW(engine_->render_arrays({frames_}, interrupt), Error);

  expect_frames_rendered_alone(engine_->render_arrays({frames_}, record_until(2)).value());
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
}

TEST_P(ArraysTest, InvalidRequestsAreRejected) {
  load_scene(make_crowded_scene(1), 2);
  std::vector<NodeTransforms> transforms(2, scatter_nodes(1).front());
  const auto render = [&] { render_arrays(transforms); };
  EXPECT_THAT(render, ThrowsMessage<Error>(HasSubstr("two lists of transforms")));
  frames_.push_back(frames_[0]);
  EXPECT_THAT(render, ThrowsMessage<Error>(HasSubstr("has 2 transforms, but there are 3 views")));
  frames_[2].region.width = 5;
  EXPECT_THAT(render, ThrowsMessage<Error>(HasSubstr("view 2 has 5x20 pixels")));
  frames_.clear();
  EXPECT_THAT(render, ThrowsMessage<Error>(HasSubstr("no views")));
}

INSTANTIATE_TEST_SUITE_P(Devices, ArraysTest,
                         testing::Values(DeviceChoice::Kind::Cpu, DeviceChoice::Kind::Auto));

}  // namespace
}  // namespace tiletrace
