// An edited scene must render the pixels of a newly built one, in constant memory.

#include <gtest/gtest.h>
#include <malloc.h>

#include "host/engine/render_engine.h"
#include "tests/support/random_editor.h"

namespace tiletrace {
namespace {

// A GPU copies an array entirely only if it has a new address or size.
TEST(SceneBuilder, ReportsEveryChangedByte) {
  RandomEditor random(0);
  Scene scene = random.make_scene();
  SceneBuilder builder(scene);
  SceneEditor editor(scene);
  std::map<const void*, std::string> copies;
  size_t retained_count = 0;
  for (uint32_t step = 0; step < 1000; ++step) {
    random.apply_edit(editor);
    std::vector<Transform> storage;
    const bool has_views = step % 4 == 0;
    const ViewTransforms views = has_views ? editor.compute_view_transforms(
                                                 random.make_view_transforms(scene, 2, storage), 2)
                                           : ViewTransforms{};
    ChangedMemory changed = builder.update(editor.take_changes());
    if (has_views) builder.add_views(views, changed);
    auto previous_copies = std::exchange(copies, {});
    builder.get_data()->make_view([&](const void* array, size_t size_bytes) {
      const std::string_view bytes(static_cast<const char*>(array), size_bytes);
      std::string& copy = copies[array] = previous_copies[array];
      const auto& distribution = builder.get_data()->environment_distribution;
      if (copy.size() != size_bytes || (distribution && array == distribution->data())) {
        copy = bytes;
      } else {
        ++retained_count;
      }
      changed.for_each_range(array, size_bytes, [&](size_t offset, size_t size) {
        copy.replace(offset, size, bytes.substr(offset, size));
      });
      EXPECT_TRUE(copy == bytes) << "step " << step << ", array of " << size_bytes << " bytes";
      return array;
    });
  }
  EXPECT_GT(retained_count, 5000U);
}

class EditTest : public testing::TestWithParam<DeviceChoice::Kind> {
 protected:
  void SetUp() override {
    if (GetParam() == DeviceChoice::Kind::Auto && !context_.get_device().get_info().is_gpu) {
      GTEST_SKIP() << "no GPU";
    }
  }

  std::unique_ptr<RenderEngine> load_scene(Scene scene) {
    Warnings warnings;
    auto engine = std::make_unique<RenderEngine>(
        context_,
        RenderConfig{.options = options_,
                     .memory_scene = std::make_shared<Scene>(std::move(scene))},
        warnings);
    frame_ = make_frame_settings(engine->get_scene(), options_);
    engine->keep_editable();
    engine->build_scene({&frame_, 1});
    engine->upload_scene();
    return engine;
  }

  void expect_pixels_of_a_new_scene(RenderEngine& edited) {
    const auto rebuilt = load_scene(edited.get_scene());
    ASSERT_EQ(edited.get_device_scene().features, rebuilt->get_device_scene().features);
    ASSERT_TRUE(edited.render_frame(frame_).image.pixels ==
                rebuilt->render_frame(frame_).image.pixels);
    const auto actual = trace_passes(context_.get_device(), edited.get_device_scene(), frame_);
    const auto expected = trace_passes(context_.get_device(), rebuilt->get_device_scene(), frame_);
    ASSERT_TRUE(std::ranges::equal(actual, expected, {}, &PassPixel::object, &PassPixel::object));
  }

  RenderOptions options_{.sample_count = 2, .width = 24, .height = 24, .device = {GetParam()}};
  RenderContext context_{options_};
  FrameSettings frame_;
};

TEST_P(EditTest, RandomEditsGiveThePixelsOfANewScene) {
  size_t changed_image_count = 0;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    RandomEditor random(seed);
    const auto engine = load_scene(random.make_scene());
    std::vector<Vec4> previous;
    for (uint32_t step = 0; step < 30; ++step) {
      for (uint32_t i = 0; i <= step % 3; ++i) random.apply_edit(engine->get_editor());
      engine->commit_edits();
      ASSERT_NO_FATAL_FAILURE(expect_pixels_of_a_new_scene(*engine))
          << "seed " << seed << ", step " << step;
      const std::vector<Vec4> pixels = engine->render_frame(frame_).image.pixels;
      changed_image_count += pixels != std::exchange(previous, pixels) ? 1 : 0;
    }
  }
  EXPECT_GT(changed_image_count, 300U);
}

TEST_P(EditTest, MemoryIsFlatOverTenThousandEdits) {
  RandomEditor random(0);
  const auto engine = load_scene(random.make_scene());
  // The peak sizes on the device and on the heap, in the first and second half.
  size_t device_bytes[2] = {};
  size_t heap_bytes[2] = {};
  for (uint32_t i = 0; i < 10'000; ++i) {
    random.apply_edit(engine->get_editor());
    engine->commit_edits();
    const uint32_t half = i / 5000;
    device_bytes[half] = std::max(device_bytes[half], engine->get_device_scene().bytes);
    if (i % 50 == 0) heap_bytes[half] = std::max(heap_bytes[half], mallinfo2().uordblks);
  }
  EXPECT_LT(device_bytes[1], device_bytes[0] + device_bytes[0] / 4);
  EXPECT_LE(heap_bytes[1], heap_bytes[0] + 200'000);
  expect_pixels_of_a_new_scene(*engine);
}

INSTANTIATE_TEST_SUITE_P(Devices, EditTest,
                         testing::Values(DeviceChoice::Kind::Cpu, DeviceChoice::Kind::Auto));

}  // namespace
}  // namespace tiletrace
