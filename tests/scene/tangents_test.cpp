#include "host/scene/tangents.h"

#include <gtest/gtest.h>

#include "host/import/import.h"
#include "tests/scene/test_meshes.h"
#include "tests/support/scene_invariants.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

// A square whose UV set `uv_set` is get_uv(position), and is used by a normal map.
template <class GetUv>
Scene make_normal_mapped_square(uint8_t uv_set, const GetUv& get_uv) {
  Mesh mesh = make_square(1, {}, 2);
  mesh.normals.assign(mesh.positions.size(), {0, 0, 1});
  for (const Vec3 position : mesh.positions) {
    mesh.uvs[uv_set].push_back(get_uv(position));
    mesh.uvs[1 - uv_set].push_back({position.x + position.y, position.y});
  }
  Scene scene = make_scene({mesh});
  scene.textures.emplace_back().uv_set = uv_set;
  scene.materials[0].normal_map.texture = 0;
  return scene;
}

TEST(Tangents, VerticesOnAMirrorSeamAreDuplicated) {
  for (const uint8_t uv_set : {0, 1}) {
    Scene scene = make_normal_mapped_square(uv_set, [](Vec3 p) { return Vec2{fabsf(p.x), -p.y}; });
    add_missing_tangents(scene);
    const Mesh& mesh = scene.shapes[0].meshes[0];
    EXPECT_EQ(find_mesh_violation(mesh, scene), "");
    ASSERT_EQ(mesh.tangents.size(), 12);
    for (const auto& [a, b, c] : mesh.triangles) {
      const float side = (mesh.positions[a] + mesh.positions[b] + mesh.positions[c]).x > 0 ? 1 : -1;
      for (const uint32_t vertex : {a, b, c}) {
        EXPECT_NEAR(mesh.tangents[vertex].x, side, 1e-6F);
        EXPECT_EQ(mesh.tangents[vertex].w, side);
      }
    }
  }
}

TEST(Tangents, AdjacentTilesWithRotatedUvsKeepTheirOwnTangents) {
  Scene scene = make_normal_mapped_square(0, [](Vec3) { return Vec2{0, 0}; });
  Mesh& mesh = scene.shapes[0].meshes[0] = join_meshes(make_square(1), make_square(1, {2, 0, 0}));
  mesh.normals.assign(8, {0, 0, 1});
  mesh.uvs[0] = {{0, 1}, {1, 1}, {0, 0}, {1, 0}, {0, 0}, {0, 1}, {1, 0}, {1, 1}};
  add_missing_tangents(scene);
  ASSERT_EQ(mesh.tangents.size(), 8);
  for (size_t i = 0; i < 8; ++i)
    EXPECT_NEAR(i < 4 ? mesh.tangents[i].x : mesh.tangents[i].y, 1, 1e-6F) << i;
}

TEST(Tangents, DegenerateUvsGiveZeroTangents) {
  Scene scene = make_normal_mapped_square(0, [](Vec3) { return Vec2{0, 0}; });
  add_missing_tangents(scene);
  ASSERT_EQ(scene.shapes[0].meshes[0].tangents.size(), 9);
  for (const Vec4 tangent : scene.shapes[0].meshes[0].tangents) EXPECT_EQ(xyz(tangent), splat(0));
}

TEST(Tangents, AMaterialWithoutANormalMapGetsNone) {
  Scene scene = make_normal_mapped_square(0, [](Vec3 p) { return Vec2{p.x, p.y}; });
  scene.materials[0] = {};
  add_missing_tangents(scene);
  EXPECT_TRUE(scene.shapes[0].meshes[0].tangents.empty());
}

// The fraction of corners whose tangent is within 1 degree of the stored one, with its handedness.
double compute_matching_fraction(const std::filesystem::path& path) {
  Warnings warnings;
  Scene scene = import_scene(path, {}, warnings);
  Mesh& mesh = scene.shapes.at(0).meshes.at(0);
  const Mesh expected = mesh;
  mesh.tangents.clear();
  add_missing_tangents(scene);
  double count = 0;
  for (size_t i = 0; i < 3 * mesh.triangles.size(); ++i) {
    const Vec4 a = mesh.tangents.at(mesh.triangles[i / 3][i % 3]);
    const Vec4 b = expected.tangents.at(expected.triangles[i / 3][i % 3]);
    count += dot(xyz(a), xyz(b)) > cosf(radians(1)) && a.w == b.w ? 1 : 0;
  }
  return count / static_cast<double>(3 * mesh.triangles.size());
}

TEST(Tangents, MatchThoseOfAPublicSample) {
  if (get_test_data_directory().empty()) GTEST_SKIP() << "TILETRACE_TEST_DATA is unset";
  int file_count = 0;
  for (const std::filesystem::path& path :
       std::filesystem::recursive_directory_iterator(get_test_data_directory() / "samples/gltf")) {
    if (path.filename() != "NormalTangentMirrorTest.glb") continue;
    EXPECT_GT(compute_matching_fraction(path), 0.999);
    ++file_count;
  }
  EXPECT_GT(file_count, 0);
}

}  // namespace
}  // namespace tiletrace
