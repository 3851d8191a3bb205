#include "host/scene/outline_shells.h"

#include <gmock/gmock.h>

#include "host/import/import.h"
#include "host/scene/names.h"
#include "tests/scene/test_meshes.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Scene make_single_sided_scene(const std::vector<Mesh>& meshes, const Transform& to_world = {}) {
  Scene scene = make_scene(meshes, to_world);
  for (Material& material : scene.materials) material.culls_back_faces = true;
  return scene;
}

// The indices of the shapes that become visible to camera rays only.
std::vector<size_t> find_shells(Scene scene) {
  mark_outline_shells(scene, TriangleSearch(scene));
  std::vector<size_t> shapes;
  for (size_t i = 0; i < scene.shapes.size(); ++i) {
    if (scene.materials.at(scene.shapes[i].meshes[0].material).is_camera_only) shapes.push_back(i);
  }
  return shapes;
}

TEST(OutlineShells, InvertedHullsAreDetectedUnderAnyTransform) {
  const Transform tilt = make_rotation(normalize(Vec3{1, 2, 3}), 0.7F);
  for (const Transform& to_world :
       {Transform{}, make_scaling(splat(1e-3F)), tilt * make_scaling({-100, 200, 100}),
        make_translation({50, 0, 9}) * tilt}) {
    for (const float scale : {1.002F, 1.05F, 1.3F}) {
      const std::vector spheres{make_sphere(1), flip_faces(make_sphere(scale))};
      EXPECT_THAT(find_shells(make_single_sided_scene(spheres, to_world)), ElementsAre(1)) << scale;
    }
    const std::vector boxes{flip_faces(make_box({1.05F, 2.05F, 0.25F})), make_box({1, 2, 0.2F})};
    EXPECT_THAT(find_shells(make_single_sided_scene(boxes, to_world)), ElementsAre(0));
  }
}

TEST(OutlineShells, ASharedMaterialIsCopied) {
  Scene scene = make_single_sided_scene({make_sphere(1), flip_faces(make_sphere(1.05F))});
  scene.shapes[1].meshes[0].material = 0;
  EXPECT_THAT(find_shells(scene), ElementsAre(1));
  scene.material_names = {"skin", "unused"};
  mark_outline_shells(scene, TriangleSearch(scene));
  complete_names(scene);
  EXPECT_THAT(scene.material_names, ElementsAre("skin", "unused", "skin_outline"));
}

TEST(OutlineShells, AShellIsSplitFromTheMeshOfItsBody) {
  const Mesh body = make_sphere(1);
  Scene scene = make_single_sided_scene({join_meshes(flip_faces(make_sphere(1.05F)), body)});
  EXPECT_TRUE(mark_outline_shells(scene, TriangleSearch(scene)));
  const std::vector<Mesh>& meshes = scene.shapes[0].meshes;
  ASSERT_EQ(meshes.size(), 2U);
  EXPECT_FALSE(scene.materials.at(meshes[0].material).is_camera_only);
  EXPECT_TRUE(scene.materials.at(meshes[1].material).is_camera_only);
  EXPECT_EQ(meshes[1].triangles, flip_faces(body).triangles);
  Scene room = make_single_sided_scene({join_meshes(flip_faces(make_box(splat(4))), body)});
  EXPECT_FALSE(mark_outline_shells(room, TriangleSearch(room)));
}

TEST(OutlineShells, DoubleSidedAndGlassHullsAreNotShells) {
  Scene scene = make_scene({make_sphere(1), flip_faces(make_sphere(1.05F))});
  EXPECT_THAT(find_shells(scene), IsEmpty());
  scene.materials[1].culls_back_faces = true;
  scene.materials[1].transmission.value = 1;
  EXPECT_THAT(find_shells(scene), IsEmpty());
}

TEST(OutlineShells, RoomsAndDomesAreNotShells) {
  const Mesh room = flip_faces(make_box({2, 3, 1.2F}));
  Mesh hall_without_ceiling = flip_faces(make_box({50, 50, 1}));
  hall_without_ceiling.triangles.resize(10);
  const std::vector<Mesh> scenes[] = {
      {flip_faces(make_sphere(10)), make_box(splat(0.5F)), make_square(7)},
      {room, make_box({1.9F, 2.9F, 0.1F}, {0, 0, -1.05F}), make_box({0.3F, 2, 1}, {1.6F, 0, 0})},
      {room, flip_faces(room)},
      {room, make_box({2.1F, 3.1F, 1.3F})},
      {room, flip_faces(make_box({1.9F, 2.9F, 1.1F}))},
      {hall_without_ceiling, flip_faces(make_square(50, {0, 0, 1}))}};
  for (size_t i = 0; i < std::size(scenes); ++i)
    EXPECT_THAT(find_shells(make_single_sided_scene(scenes[i])), IsEmpty()) << i;
}

Scene import_case(const std::string& name, bool backface_culling) {
  Warnings warnings;
  ImportOptions options;
  options.backface_culling = backface_culling;
  return import_scene(TILETRACE_SOURCE_DIR "/tests/cases/" + name, options, warnings);
}

TEST(OutlineShells, ImportMarksOnlyTheShellAndOnlyWithCulling) {
  const Scene toon = import_case("outline_shell/toon.glb", true);
  EXPECT_FALSE(toon.materials.at(0).is_camera_only);
  EXPECT_TRUE(toon.materials.at(1).is_camera_only);
  for (const Material& material : import_case("sky_dome/dome.glb", true).materials)
    EXPECT_FALSE(material.is_camera_only);
  for (const Material& material : import_case("outline_shell/toon.glb", false).materials)
    EXPECT_FALSE(material.culls_back_faces || material.is_camera_only);
}

}  // namespace
}  // namespace tiletrace
