// Imports glTF animations, and poses them.
#include "host/scene/animator.h"
#include "host/scene/bounds.h"
#include "host/scene/transform_scene.h"
#include "tests/gltf/model.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr float kHalfSqrt2 = 0.70710678F;

class GltfAnimationTest : public testing::Test {
 protected:
  GltfAnimationTest() { model_.options.loads_animation = true; }

  // Adds an animation with one channel.
  void add_animation(int node, const std::string& path, const std::vector<float>& values,
                     const std::string& interpolation = "LINEAR",
                     const std::vector<float>& times = {1, 3}) {
    const std::string type = path == "weights" ? "SCALAR" : (path == "rotation" ? "VEC4" : "VEC3");
    model_.append("animations",
                  "{'name':'" + path +
                      "','channels':[{'sampler':0,'target':{'node':" + std::to_string(node) +
                      ",'path':'" + path + "'}}],'samplers':[{'interpolation':'" + interpolation +
                      "','input':" + model_.add_accessor("SCALAR", times) +
                      ",'output':" + model_.add_accessor(type, values) + "}]}");
  }

  // Vertex 0 follows node 1, vertex 1 node 2, and vertex 2 both, through a second set of weights.
  void add_skin(const std::string& attributes = "", const std::string& members = "") {
    const auto add_set = [&](const std::string& n, uint8_t joint, const std::vector<float>& w) {
      return ",'JOINTS_" + n + "':" + model_.add_accessor("VEC4", std::vector<uint8_t>(12, joint)) +
             ",'WEIGHTS_" + n + "':" +
             model_.add_accessor<float>("VEC4", {w[0], 0, 0, 0, 0, w[1], 0, 0, 0, 0, 0, w[2]});
    };
    model_.set_primitive("'attributes':{'POSITION':0" + add_set("0", 0, {1, 0, 1}) +
                         add_set("1", 1, {0, 1, 3}) + attributes + "}" + members);
    model_.set("skins", "[{'joints':[1,2]}]");
    model_.set("nodes", "[{'mesh':0,'skin':0},{'name':'root','children':[2]},{}]");
  }

  void load_scene(const std::optional<std::string>& selection = {}) {
    scene_ = model_.load();
    animator_.emplace(scene_).select_clips(scene_, selection);
    editor_.emplace(scene_);
  }

  void set_time(double time) { animator_->apply_pose(scene_, *editor_, time); }

  const Mesh& get_mesh(size_t instance = 0) const {
    return scene_.shapes[scene_.instances.at(instance).shape].meshes.at(0);
  }

  // In world space.
  Vec3 compute_position(double time, size_t vertex, size_t instance = 0) {
    set_time(time);
    return transform_point(scene_.instances[instance].to_world,
                           get_mesh(instance).positions[vertex]);
  }

  GltfBuilder model_;
  Scene scene_;
  std::optional<Animator> animator_;
  std::optional<SceneEditor> editor_;
};

TEST_F(GltfAnimationTest, InterpolatesKeyframesAndHoldsTheEnds) {
  add_animation(0, "translation", {2, 0, 0, 6, 0, 0});
  add_animation(0, "translation", {2, 0, 0, 6, 0, 0}, "STEP");
  // x = t^3, with tangents of 3 t^2.
  add_animation(0, "translation", {9, 9, 9, 1, 0, 0, 3, 0, 0, 27, 0, 0, 27, 0, 0, 9, 9, 9},
                "CUBICSPLINE");
  load_scene();
  EXPECT_THAT(compute_position(1.5, 0), IsNear(3, 0, 0));
  EXPECT_THAT(compute_position(-5, 0), IsNear(2, 0, 0));
  EXPECT_THAT(compute_position(50, 0), IsNear(6, 0, 0));
  animator_->select_clips(scene_, "1");
  EXPECT_THAT(compute_position(2.99, 0), IsNear(2, 0, 0));
  EXPECT_THAT(compute_position(3, 0), IsNear(6, 0, 0));
  animator_->select_clips(scene_, "2");
  EXPECT_THAT(compute_position(1.5, 0), IsNear(3.375, 0, 0));
  EXPECT_THAT(compute_position(0, 0), IsNear(1, 0, 0));
}

TEST_F(GltfAnimationTest, RotatesAtConstantSpeedAlongTheShorterArc) {
  add_animation(0, "rotation", {0, 0, 0, 1, 0, 0, -kHalfSqrt2, -kHalfSqrt2});
  model_.set("nodes", "[{'mesh':0,'translation':[0,0,5],'scale':[2,2,2]}]");
  load_scene();
  EXPECT_THAT(compute_position(1.5, 1), IsNear(2 * cosf(kPi / 8), 2 * sinf(kPi / 8), 5));
}

TEST_F(GltfAnimationTest, SelectsClipsByNameAndRestoresTheOthers) {
  add_animation(0, "translation", {0, 0, 0, 0, 4, 0});
  add_animation(0, "scale", {1, 1, 1, 3, 3, 3});
  load_scene("all");
  EXPECT_THAT(compute_position(3, 1), IsNear(3, 4, 0));
  animator_->select_clips(scene_, "scale");
  EXPECT_THAT(compute_position(3, 1), IsNear(3, 0, 0));
  EXPECT_THAT(
      [&] { animator_->select_clips(scene_, "2"); },
      ThrowsMessage<Error>(HasSubstr("no animation '2'; it has 0 'translation', 1 'scale'")));
}

TEST_F(GltfAnimationTest, SkinsWithSeveralSetsOfWeights) {
  add_skin();
  add_animation(2, "translation", {0, 0, 0, 0, 0, 4});
  load_scene();
  EXPECT_THAT(compute_position(3, 0), IsNear(0, 0, 0));
  EXPECT_THAT(compute_position(3, 1), IsNear(1, 0, 4));
  EXPECT_THAT(compute_position(3, 2), IsNear(0, 1, 3));
  EXPECT_THAT(animator_->compute_geometry(scene_, 2).at(0).positions.at(0).at(1), IsNear(1, 0, 2));
}

TEST_F(GltfAnimationTest, FollowsTransformsOfTheSceneAndOfAnAncestor) {
  add_skin();
  add_animation(2, "translation", {0, 0, 0, 0, 0, 4});
  load_scene();
  transform_scene(scene_, make_scaling(splat(2)));
  EXPECT_THAT(compute_position(3, 1), IsNear(2, 0, 8));
  editor_->set_transform(editor_->find_node("root"), make_translation({0, 7, 0}));
  EXPECT_THAT(compute_position(2, 1), IsNear(1, 7, 2));
}

TEST_F(GltfAnimationTest, MirroredSkinKeepsItsFrontFace) {
  add_skin();
  add_animation(1, "scale", {1, 1, 1, -1, 1, 1});
  load_scene();
  for (const double time : {3, 2, 1, 3, 3}) set_time(time);
  EXPECT_THAT(get_mesh().triangles[0], ElementsAre(0, 2, 1));
  set_time(1);
  EXPECT_THAT(get_mesh().triangles[0], ElementsAre(0, 1, 2));
}

TEST_F(GltfAnimationTest, RotatesNormalsAndGeneratedTangents) {
  model_.set("materials",
             "[{'normalTexture':{'index':" + model_.add_texture({128, 128, 255, 255}) + "}}]");
  add_skin(",'NORMAL':" + model_.add_accessor<float>("VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1}) +
               ",'TEXCOORD_0':" + model_.add_accessor<float>("VEC2", {0, 0, 1, 0, 0, 1}),
           ",'material':0");
  model_.set("nodes", "[{'mesh':0,'skin':0},{'children':[2],'rotation':[0,0,1,1]},{}]");
  add_animation(1, "rotation", {0, 0, 0, 1, 0, kHalfSqrt2, 0, kHalfSqrt2});
  load_scene();
  set_time(3);
  EXPECT_THAT(get_mesh().normals.at(0), IsNear(1, 0, 0));
  EXPECT_THAT(xyz(get_mesh().tangents.at(0)), IsNear(0, 0, -1));
}

TEST_F(GltfAnimationTest, MorphsOneOfTwoNodesThatShareAMesh) {
  const std::string up = model_.add_accessor<float>("VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1});
  model_.set(
      "meshes",
      "[{'weights':[0,1],'primitives':[{'attributes':{'POSITION':0},'targets':[{'POSITION':" + up +
          "},{'POSITION':0}]}]}]");
  model_.set("nodes", "[{'mesh':0},{'mesh':0}]");
  add_animation(1, "weights", {0, 0, 1, 4});
  load_scene();
  EXPECT_THAT(compute_position(2, 1, 1), IsNear(3, 0, 0.5));
  EXPECT_THAT(compute_position(2, 1, 0), IsNear(2, 0, 0));
}

TEST_F(GltfAnimationTest, KeepsTheOffsetOfADecal) {
  add_skin();
  const std::string small =
      model_.add_accessor<float>("VEC3", {0.1F, 0.1F, 0, 0.4F, 0.1F, 0, 0.1F, 0.4F, 0});
  const std::string skinning =
      ",'JOINTS_0':" + model_.add_accessor("VEC4", std::vector<uint8_t>(12)) +
      ",'WEIGHTS_0':" + model_.add_accessor("VEC4", std::vector<float>(12, 0.25F)) + "}}";
  model_.set("meshes", "[{'primitives':[{'attributes':{'POSITION':0" + skinning +
                           ",{'material':0,'attributes':{'POSITION':" + small + skinning + "]}]");
  model_.set("materials", "[{'pbrMetallicRoughness':{'baseColorFactor':[1,0,0,1]}}]");
  add_animation(1, "translation", {0, 0, 0, 1, 0, 0});
  load_scene();
  const Mesh& decal = scene_.shapes[0].meshes.at(1);
  const float offset = decal.positions[0].z;
  ASSERT_GT(offset, 0);
  set_time(3);
  EXPECT_THAT(decal.positions[0], IsNear(1.1, 0.1, 0));
  EXPECT_FLOAT_EQ(decal.positions[0].z, offset);
}

TEST_F(GltfAnimationTest, ShowsAMeshThatGrowsFromZeroScale) {
  model_.set("nodes", "[{'mesh':0,'scale':[0,0,0],'translation':[9,0,0]},{'mesh':0}]");
  add_animation(0, "scale", {0, 0, 0, 2, 2, 2});
  load_scene();
  EXPECT_THAT(compute_position(3, 1, 1), IsNear(11, 0, 0));
  EXPECT_THAT(compute_bounds(scene_).high, IsNear(11, 2, 0));
  set_time(0);
  EXPECT_THAT(compute_bounds(scene_).high, IsNear(1, 1, 0));
}

TEST_F(GltfAnimationTest, MovesCamerasAndLights) {
  model_.set("cameras", "[{'type':'perspective','perspective':{'yfov':1}}]");
  model_.set("extensions", "{'KHR_lights_punctual':{'lights':[{'type':'spot','spot':{}}]}}");
  model_.set("nodes",
             "[{'mesh':0},{'children':[2]},{'camera':0,'translation':[0,0,2],"
             "'extensions':{'KHR_lights_punctual':{'light':0}}}]");
  add_animation(1, "rotation", {0, 0, 0, 1, 0, kHalfSqrt2, 0, kHalfSqrt2});
  load_scene();
  set_time(3);
  EXPECT_THAT(scene_.cameras.at(0).to_world.origin, IsNear(2, 0, 0));
  EXPECT_THAT(scene_.cameras.at(0).to_world.z, IsNear(1, 0, 0));
  EXPECT_THAT(scene_.punctual_lights.at(0).position, IsNear(2, 0, 0));
  EXPECT_THAT(scene_.punctual_lights.at(0).direction, IsNear(-1, 0, 0));
}

TEST_F(GltfAnimationTest, SkipsARemovedObjectWhoseIndicesAreReused) {
  model_.set("nodes", "[{'mesh':0,'name':'old'}]");
  add_animation(0, "translation", {0, 0, 0, 0, 4, 0});
  load_scene();
  const Shape shape = scene_.shapes[0];
  editor_->remove_node(editor_->find_node("old"));
  editor_->add_node("new", shape, {}, {});
  EXPECT_THAT(compute_position(3, 1), IsNear(1, 0, 0));
}

TEST_F(GltfAnimationTest, IgnoresInvalidChannelsWithWarnings) {
  add_animation(0, "translation", {0, 0, 0});
  add_animation(0, "translation", {0, 0, 0, NAN, 0, 0});
  add_animation(0, "translation", {0, 0, 0, 1, 0, 0}, "LINEAR", {2, 1});
  add_animation(0, "translation", {0, 0, 0, 1, 0, 0}, "BEZIER");
  add_animation(7, "translation", {0, 0, 0, 1, 0, 0});
  add_animation(0, "pointer", {0, 0, 0, 1, 0, 0});
  load_scene("all");
  EXPECT_THAT(
      model_.warnings,
      ElementsAre(HasSubstr("[0].samplers[0].output has 1 elements, but its 2 keyframes"),
                  HasSubstr("not finite"), HasSubstr("decreasing times"), HasSubstr("CUBICSPLINE"),
                  HasSubstr("target.node"), HasSubstr("target.path")));
  EXPECT_THAT(compute_position(3, 1), IsNear(1, 0, 0));
}

TEST_F(GltfAnimationTest, RejectsKeyframesAboveTheLimit) {
  add_animation(0, "translation", {0, 0, 0, 1, 0, 0});
  model_.set(
      "animations",
      "[{'channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}],'samplers':[{'output':0,'"
      "input':" +
          model_.append("accessors", "{'type':'SCALAR','componentType':5126,'count':4000000000}") +
          "}]}]");
  EXPECT_THAT(model_.get_load_error(), HasSubstr("the decoded size of the keyframes is 14.90 GiB"));
}

TEST_F(GltfAnimationTest, LoadsNothingUnlessRequested) {
  add_skin();
  add_animation(7, "translation", {0, 0, 0});
  model_.options.loads_animation = false;
  load_scene();
  EXPECT_THAT(model_.warnings, IsEmpty());
  EXPECT_THAT(scene_.rigs, IsEmpty());
  EXPECT_EQ(get_mesh().deformation, nullptr);
}

}  // namespace
}  // namespace tiletrace
