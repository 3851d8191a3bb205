// Edits through the public interface.

#include <gmock/gmock.h>
#include <tiletrace/tiletrace.h>

#include <algorithm>
#include <cmath>

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

using Color = std::array<float, 3>;

// Covers the left half of the view.
TriangleMesh make_square(const PbrMaterial& material) {
  return {.positions = {{-2, -2, 0}, {0, -2, 0}, {0, 2, 0}, {-2, 2, 0}},
          .triangles = {{0, 1, 2}, {0, 2, 3}},
          .material = material};
}

Matrix4 make_translation(float x, float z = 0) {
  Matrix4 matrix = kIdentityMatrix;
  matrix[0][3] = x;
  matrix[2][3] = z;
  return matrix;
}

EditableScene load_emissive_square() {
  const TriangleMesh mesh = make_square({.color = {0, 0, 0}, .emission = {1, 2, 3}});
  Job job(std::span(&mesh, 1));
  job.set("size", "8x8").set("spp", "16").set("eye", "0,0,5").set("target", "0,0,0");
  return EditableScene(job.set("ortho", "2").set("env", "0"));
}

class EditableSceneTest : public testing::Test {
 protected:
  // Returns a pixel of the left half, and one of the right half.
  std::array<Color, 2> render_halves() {
    const Rendering image = scene_.render();
    const float* row = &image.pixels()[size_t{4} * 8 * 4];
    return {{{row[4], row[5], row[6]}, {row[24], row[25], row[26]}}};
  }

  static constexpr Color kBlack{0, 0, 0};
  static constexpr Color kEmission{1, 2, 3};
  EditableScene scene_ = load_emissive_square();
  std::string name_ = scene_.list_objects().at(0).name;
};

TEST_F(EditableSceneTest, MovesHidesAndRemovesObjects) {
  EXPECT_THAT(render_halves(), ElementsAre(kEmission, kBlack));
  scene_.set_transform(name_, make_translation(2));
  EXPECT_EQ(scene_.get_transform(name_), make_translation(2));
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kEmission));
  scene_.set_visible(name_, false);
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kBlack));
  scene_.set_visible(name_, true);
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kEmission));
  scene_.remove_object(name_);
  EXPECT_TRUE(scene_.list_objects().empty());
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kBlack));
}

TEST_F(EditableSceneTest, ReplacesVerticesAndMovesTheCamera) {
  std::vector<Color> positions = scene_.get_positions(name_);
  for (Color& position : positions) position[0] += 2;
  scene_.set_vertices(name_, positions);
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kEmission));
  scene_.set("eye", "2,0,5").set("target", "2,0,0");
  EXPECT_THAT(render_halves(), ElementsAre(kEmission, kBlack));
}

TEST_F(EditableSceneTest, ChangesMaterialsTexturesAndLights) {
  const auto is_near = [](Color color) { return Pointwise(FloatNear(0.06F), color); };
  scene_.add_object("wall", make_square({.color = {1, 1, 1}, .roughness = 1}), make_translation(2));
  const LightDescription sun{.kind = LightDescription::Kind::Sun,
                             .strength = {3.14F, 3.14F, 3.14F},
                             .direction = {0, 0, -1}};
  scene_.set_lights({&sun, 1});
  EXPECT_THAT(render_halves()[1], is_near({1, 1, 1}));
  scene_.set_base_color("wall", {1, 0.5F, 1});
  const std::vector<float> texel{0.25F, 1, 1, 1};
  scene_.set_color_texture("wall", {1, 1, texel});
  EXPECT_THAT(render_halves()[1], is_near({0.25F, 0.5F, 1}));
  scene_.set_lights({});
  scene_.assign_material("wall", scene_.list_materials().at(0));
  EXPECT_THAT(render_halves(), ElementsAre(kEmission, kEmission));
}

TEST_F(EditableSceneTest, ChangesTheEnvironment) {
  scene_.set_environment({0.5F, 0.25F, 0});
  EXPECT_EQ(render_halves()[1], (Color{0.5F, 0.25F, 0}));
  // The camera looks at the image's left and right edges.
  const std::vector<float> pixels{1, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1};
  scene_.set_environment({2, 2, 2}, {4, 1, pixels});
  EXPECT_THAT(render_halves()[1], Pointwise(FloatNear(0.02F), Color{2, 0, 0}));
  scene_.set_environment_rotation(180);
  EXPECT_THAT(render_halves()[1], Pointwise(FloatNear(0.02F), Color{0, 2, 0}));
}

TEST_F(EditableSceneTest, InvalidEditsNameTheArgumentAndChangeNothing) {
  const auto expect_error = [](const auto& edit, const char* text) {
    EXPECT_THAT(edit, ThrowsMessage<std::runtime_error>(HasSubstr(text)));
  };
  const std::vector<Color> one_position(1);
  expect_error([&] { scene_.set_visible("chair", false); }, "chair");
  expect_error([&] { scene_.set_base_color("gold", {}); }, "gold");
  expect_error([&] { scene_.set_transform(name_, make_translation(NAN)); }, "to_world");
  expect_error([&] { scene_.set_transform(name_, {}); }, "last row");
  expect_error([&] { scene_.set_vertices(name_, one_position); }, "4 vertices");
  expect_error([&] { scene_.add_object(name_, make_square({})); }, "already");
  expect_error([&] { scene_.set_environment({1, 1, 1}, {2, 2, {}}); }, "2x2");
  expect_error([&] { scene_.set("device", "cpu"); }, "device");
  expect_error([&] { scene_.set("spp", "0"); }, "spp");
  EXPECT_THAT(render_halves(), ElementsAre(kEmission, kBlack));
}

TEST(EditableScene, RendersThePixelsOfItsJobAndKeepsAnAutomaticCamera) {
  Job job(TILETRACE_SOURCE_DIR "/scenes/cornell/box.obj");
  job.set("size", "16x16").set("spp", "2");
  EditableScene scene(job);
  const Rendering expected = job.render();
  EXPECT_TRUE(std::ranges::equal(scene.render().pixels(), expected.pixels()));

  // A distant object behind the camera would change the automatic framing.
  scene.add_object("distant", make_square({}), make_translation(0, 1e4F));
  scene.set("max-bounces", "0");
  EXPECT_TRUE(
      std::ranges::equal(scene.render().pixels(), job.set("max-bounces", "0").render().pixels()));
}

TEST_F(EditableSceneTest, PosesALoadedScene) {
  constexpr Color kWhite{1, 1, 1};
  EXPECT_THAT([&] { scene_.set("scene-time", "1"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("loaded without its animations")));
  Job job(TILETRACE_SOURCE_DIR "/tests/cases/animation/slide.gltf");
  job.set("size", "8x8").set("spp", "1").set("eye", "0,0,5").set("target", "0,0,0");
  scene_ = EditableScene(job.set("ortho", "2").set("env", "0").set("animation", "slide"));
  EXPECT_THAT(render_halves(), ElementsAre(kWhite, kBlack));
  scene_.set("scene-time", "0.6");
  EXPECT_THAT(render_halves(), ElementsAre(kBlack, kWhite));
  EXPECT_FLOAT_EQ(scene_.get_transform("triangle")[0][3], 1.2F);
  scene_.set("animation", "jump");
  EXPECT_THAT(render_halves(), ElementsAre(kWhite, kBlack));
}

TEST(EditableScene, StagingOptionsMatchANewJob) {
  const TriangleMesh mesh = make_square({.color = {0.8F, 0.2F, 0.2F}});
  Job job(std::span(&mesh, 1));
  job.set("size", "16x16").set("spp", "4").set("env", "softbox");
  EditableScene scene(job);
  std::vector<float> previous;
  for (const auto& [name, value] : {std::pair("zoom", "0.8"),
                                    {"azimuth", "-40"},
                                    {"floor", "shadow"},
                                    {"background", "0.5"},
                                    {"elevation", "50"},
                                    {"floor", "0.3"},
                                    {"floor", "none"}}) {
    const Rendering expected = job.set(name, value).render();
    const Rendering rendering = scene.set(name, value).render();
    EXPECT_TRUE(std::ranges::equal(rendering.pixels(), expected.pixels())) << name;
    EXPECT_FALSE(std::ranges::equal(rendering.pixels(), previous)) << name;
    previous.assign(rendering.pixels().begin(), rendering.pixels().end());
  }
}

}  // namespace
}  // namespace tiletrace
