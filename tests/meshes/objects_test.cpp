// The division of an OBJ file into objects.
#include "host/import/mesh/blocks.h"
#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

class ObjObjects : public ModelTest {
 protected:
  // In `statements`, F is a face, and @ ends a chunk. Returns each instance's triangle count.
  std::vector<size_t> count_triangles(const std::string& statements) {
    const std::string text = replace_all(replace_all(statements, ";", "\n"), "F", "f 1 2 3");
    scene = import_file(
        "a.obj",
        kThreeVertices + replace_all(text, "@", "#" + std::string(kTextChunkSize, '-') + "\n"));
    std::vector<size_t> counts;
    for (const Instance& instance : scene.instances) {
      size_t& count = counts.emplace_back();
      for (const Mesh& mesh : scene.shapes.at(instance.shape).meshes)
        count += mesh.triangles.size();
    }
    return counts;
  }

  Scene scene;
};

TEST_F(ObjObjects, EachObjectWithFacesIsAnInstance) {
  EXPECT_THAT(count_triangles("F;F"), ElementsAre(2));
  EXPECT_THAT(count_triangles("F;o a;F;F;o empty;o b;F;F;F;o last"), ElementsAre(1, 2, 3));
  EXPECT_THAT(count_triangles("o a;F;o a;F;F"), ElementsAre(1, 2));
}

TEST_F(ObjObjects, GroupsApplyOnlyWithoutObjects) {
  EXPECT_THAT(count_triangles("o a;g x;F;g y;F;o b;g x;F"), ElementsAre(2, 1));
  EXPECT_THAT(count_triangles("g default;g x;F;g default;g y;F;g x;F"), ElementsAre(2, 1));
  EXPECT_THAT(count_triangles("F;g x y;F;g x z;F;g;F"), ElementsAre(2, 1, 1));
}

TEST_F(ObjObjects, ObjectsAndGroupsCrossChunks) {
  EXPECT_THAT(count_triangles("o a;@@F;@F;o b;@F"), ElementsAre(2, 1));
  EXPECT_THAT(count_triangles("g x;@F;g y;@F;@g x;F;@F"), ElementsAre(3, 1));
  EXPECT_THAT(count_triangles("g x;F;g y;F;@o a;F"), ElementsAre(2, 1));
}

TEST_F(ObjObjects, ObjectsShareMaterials) {
  directory.write_file("m.mtl", "newmtl m\nKd 0 1 0\nnewmtl n\nKd 0.5");
  EXPECT_THAT(count_triangles("mtllib m.mtl;v 1 1 0 1 0 0;usemtl m;o a;F;o b;f 2 4 3;usemtl n;F"),
              ElementsAre(1, 2));
  ASSERT_EQ(scene.materials.size(), 2U);
  EXPECT_EQ(scene.shapes[1].meshes.at(1).material, 1U);
  // Object b's vertex colors must not turn object a white.
  EXPECT_TRUE(scene.materials[0].vertex_colors);
  EXPECT_EQ(get_first_mesh(scene).colors.at(0), (Vec4{0, 1, 0, 1}));
}

TEST_F(ObjObjects, EachMeshStoresOnlyItsOwnVertices) {
  constexpr size_t kGroupCount = 20000;
  std::string statements;
  for (size_t i = 0; i < kGroupCount; ++i)
    statements += "g " + std::to_string(i) + ";v 0 0 1;f 1 2 -1;";
  EXPECT_EQ(count_triangles(statements), std::vector<size_t>(kGroupCount, 1));
  EXPECT_EQ(scene.shapes.back().meshes.at(0).positions.size(), 3U);
}

}  // namespace
}  // namespace tiletrace
