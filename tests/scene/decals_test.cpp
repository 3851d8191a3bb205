#include "host/scene/decals.h"

#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include "renderer/geometry/surface.h"
#include "tests/scene/test_meshes.h"

namespace tiletrace {
namespace {

Scene separate_decals(Scene scene) {
  offset_decals(scene, TriangleSearch(scene));
  return scene;
}

const std::vector<Vec3>& get_positions(const Scene& scene, size_t shape) {
  return scene.shapes.at(shape).meshes.at(0).positions;
}

float get_height(const Scene& scene, size_t shape, size_t vertex = 0) {
  return get_positions(scene, shape).at(vertex).z;
}

void expect_unchanged(const Scene& scene) {
  const Scene result = separate_decals(scene);
  for (size_t i = 0; i < scene.shapes.size(); ++i)
    EXPECT_EQ(get_positions(result, i), get_positions(scene, i)) << i;
}

TEST(Decals, OffsetExceedsTheRayOffsetUnderAnyTransform) {
  const Transform tilt = make_rotation(normalize(Vec3{1, 2, 3}), 0.7F);
  for (const Transform& to_world :
       {Transform{}, tilt, tilt * make_scaling(splat(1e-4F)), tilt * make_scaling(splat(1e5F)),
        tilt * make_scaling({-1, 3, 0.01F}), make_translation({40, -30, 20}) * tilt}) {
    for (const uint32_t decal : {0U, 1U}) {
      std::vector<Mesh> meshes(2, make_square(1));
      meshes[decal] = make_square(0.3F, {0.2F, 0.1F, 0});
      const Scene scene = separate_decals(make_scene(meshes, to_world));
      EXPECT_EQ(get_positions(scene, 1 - decal), meshes[1 - decal].positions);
      const WorldTriangle base = make_world_triangle(scene, {1 - decal});
      const auto [a, b, c] = base.points;
      for (const Vec3 point : make_world_triangle(scene, {decal}).points) {
        EXPECT_GT(dot(point - a, base.normal), 2 * get_triangle_ray_offset({a, b, c}, base.normal));
        EXPECT_LT(dot(point - a, base.normal), 1e-4F * length(a));
      }
    }
  }
}

TEST(Decals, AlphaTakesPrecedenceOverAreaAndAreaOverOrder) {
  Scene scene = make_scene({make_square(2), make_square(1)});
  EXPECT_GT(get_height(separate_decals(scene), 1), 0);
  for (const AlphaMode mode : {AlphaMode::Cutout, AlphaMode::Blend}) {
    scene.materials[0].alpha_mode = mode;
    EXPECT_GT(get_height(separate_decals(scene), 0), 0);
    EXPECT_EQ(get_height(separate_decals(scene), 1), 0);
  }
  const Scene equal = separate_decals(make_scene({make_square(1), make_square(1, {}, 7)}));
  EXPECT_EQ(get_height(equal, 0), 0);
  EXPECT_GT(get_height(equal, 1), 0);
}

TEST(Decals, AStackIsOrderedEvenIfOneMeshHoldsItsBottomAndTop) {
  const Mesh wall_and_text = join_meshes(make_square(4), make_square(0.2F));
  const Scene scene = separate_decals(make_scene({make_square(1), wall_and_text, make_square(2)}));
  EXPECT_EQ(get_height(scene, 1, 0), 0);
  EXPECT_GT(get_height(scene, 2), 0);
  EXPECT_GT(get_height(scene, 0), 1.2F * get_height(scene, 2));
  EXPECT_GT(get_height(scene, 1, 4), 1.2F * get_height(scene, 0));
}

TEST(Decals, ADuplicateOfAClosedSurfaceGrowsWithoutCracks) {
  for (const Mesh& mesh : {make_sphere(1), make_box({1, 2, 3})}) {
    const std::vector<Vec3> moved = get_positions(separate_decals(make_scene({mesh, mesh})), 1);
    for (size_t i = 0; i < moved.size(); ++i) {
      EXPECT_GT(length(moved[i]), length(mesh.positions[i]) + 1e-5F);
      for (size_t j = 0; j < i; ++j)
        ASSERT_EQ(moved[i] == moved[j], mesh.positions[i] == mesh.positions[j]);
    }
  }
}

TEST(Decals, FacesStoredTwiceWithOppositeWindingStillMove) {
  const Mesh decal = join_meshes(make_square(1), flip_faces(make_square(1)));
  EXPECT_GT(get_height(separate_decals(make_scene({make_square(2), decal})), 1), 0);
}

TEST(Decals, ContactAdjacencyGapsAndEqualMaterialsChangeNothing) {
  expect_unchanged(make_scene({make_square(4), make_box(splat(1), {0, 0, 1})}));
  expect_unchanged(make_scene({make_square(1), make_square(1, {2, 0, 0})},
                              make_rotation(normalize(Vec3{3, 1, 2}), 1)));
  expect_unchanged(make_scene({make_square(1), make_square(0.5F, {0, 0, -1e-4F})}));
  expect_unchanged(make_scene({make_square(1000), make_square(1, {0, 0, -0.002F})}));
  Scene uniform = make_scene({make_square(2), make_square(1)});
  uniform.shapes[1].meshes[0].material = 0;
  expect_unchanged(uniform);
  uniform.materials[0].vertex_colors = true;
  EXPECT_GT(get_height(separate_decals(uniform), 1), 0);
}

TEST(Decals, AReversedTwoSidedSheetMovesInFrontOfItsSurface) {
  for (const Mesh& base : {make_square(2), make_box(splat(2), {0, 0, -2})}) {
    Scene scene = make_scene({base, flip_faces(make_square(1))});
    EXPECT_GT(get_height(separate_decals(scene), 1), 0);
    scene.materials[1].culls_back_faces = true;
    expect_unchanged(scene);
  }
}

TEST(Decals, BackSidesAndFloorsAreNotReversedDecals) {
  expect_unchanged(make_scene({make_square(1), flip_faces(make_square(1))}));
  expect_unchanged(make_scene({make_square(1.5F), make_box({1, 1, 9}, {0, 0, 9})}));
  expect_unchanged(make_scene({make_square(4), make_box({1, 1, 0.01F}, {0, 0, 0.01F})}));
}

TEST(Decals, TheSmallestInstanceDeterminesTheOffset) {
  Scene scene = make_scene({make_square(10), make_square(1)});
  const float height = get_height(separate_decals(scene), 1);
  scene.instances.push_back({1, make_translation({5, 0, 0}) * make_scaling(splat(0.1F))});
  EXPECT_NEAR(get_height(separate_decals(scene), 1), 10 * height, 0.1F * height);
}

TEST(Decals, EveryComponentMovesIndependentlyOfTheThreadCount) {
  Mesh labels;
  for (int i = 0; i < 100; ++i)
    labels = join_meshes(labels, make_square(0.004F, {0.01F * i - 0.5F, 0.3F, 0}));
  const Scene scene = make_scene({labels, make_square(1, {}, 70)});
  const std::vector<Vec3> positions = get_positions(separate_decals(scene), 0);
  for (const Vec3 position : positions) ASSERT_GT(position.z, 0);
  tbb::task_arena(1).execute(
      [&] { EXPECT_EQ(get_positions(separate_decals(scene), 0), positions); });
}

}  // namespace
}  // namespace tiletrace
