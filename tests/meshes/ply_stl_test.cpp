#include "host/import/mesh/formats.h"
#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

using Ply = ModelTest;
using Stl = ModelTest;

const std::vector<Vec3> kTriangle = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
const std::string kPositions = "property float x\nproperty float y\nproperty float z\n";
const std::string kColors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
const std::string kIndices = "property list uchar int vertex_indices\n";
const std::string kPlyHeader = "ply\nformat ascii 1.0\nelement vertex 3\n" + kPositions +
                               "element face 1\n" + kIndices + "end_header\n";
const std::string kPlyVertices = "0 0 0\n1 0 0\n0 1 0\n";
const std::string kPly = kPlyHeader + kPlyVertices + "3 0 1 2\n";
const std::string kStl =
    "solid a vertex\nfacet normal nan nan nan\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
    "vertex 0 1 0\nendloop\nendfacet\nendsolid a vertex\n";

TEST_F(Ply, SyntaxVariantsGiveTheSameMesh) {
  for (const std::string& text :
       {kPly, "\xEF\xBB\xBF" + kPly, replace_all(kPly, "\n", "\r\n"), replace_all(kPly, "\n", "\r"),
        replace_all(kPly, "\n", " \n \n\t"),
        replace_all(kPly, "ply", "PLY\nobj_info a\nBy a scanner")}) {
    EXPECT_EQ(get_corners(import_file("a.ply", text)), kTriangle) << text;
  }
}

TEST_F(Ply, ABinaryBodyMayBeginWithALineFeed) {
  const std::string header = replace_all(kPlyHeader, "ascii", "binary_little_endian");
  const std::string body = "\n" + std::string(35, '\0') + "\3" + to_bytes(std::array{0, 1, 2});
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    const Scene scene = import_file("a.ply", replace_all(header, "\n", line_end) + body);
    EXPECT_EQ(float_as_uint(get_first_mesh(scene).positions.at(0).x), 10U);
  }
}

TEST_F(Ply, VertexAttributes) {
  const Scene scene = import_file(
      "a.ply",
      replace_all(kPlyHeader, kPositions,
                  "property list uchar float junk\n" + kPositions + kColors +
                      "property uchar alpha\nproperty float s\nproperty float t\n" +
                      replace_all(kPositions, "float ", "float n")) +
          replace_all("2 9 9 0 0 0@0 1 0 0@0 0 1 0@", "@", " 255 51 0 0 0.5 0.25 0 0 1\n") +
          "3 0 1 2");
  const Mesh& mesh = get_first_mesh(scene);
  EXPECT_EQ(get_corners(scene), kTriangle);
  EXPECT_EQ(mesh.normals.at(2), (Vec3{0, 0, 1}));
  EXPECT_EQ(mesh.uvs[0].at(2), (Vec2{0.5F, 0.75F}));
  EXPECT_NEAR(mesh.colors.at(2).y, 0.0331, 1e-4);
  EXPECT_EQ(mesh.colors.at(2).w, 1);
  EXPECT_TRUE(scene.materials.at(0).vertex_colors);
  Warnings strict(true);
  EXPECT_EQ(read_ply_mesh(directory.get_path() / "a.ply", strict).uvs[0].at(2).y, 0.25F);
}

TEST_F(Ply, FacesHaveUvsTexturesAndColors) {
  write_image("Scan 0.png");
  const std::string header =
      replace_all(replace_all(kPlyHeader, "face 1\n" + kIndices,
                              "face 2\n" + kIndices + "property list uchar float texcoord\n" +
                                  "property int texnumber\n" + kColors),
                  "1.0\n", "1.0\ncomment TextureFile scan 0.png\ncomment TextureFile gone.png\n");
  const Scene scene =
      import_file("a.ply", header + kPlyVertices + "3 0 1 2 6 0 0 1 0 0 1 1 0 0 255\n" +
                               "3 2 1 0 6 0 0 0 0 0.5 0.25 0 0 0 0\n");
  EXPECT_EQ(get_first_mesh(scene).uvs[0].at(2), (Vec2{0.5F, 0.75F}));
  EXPECT_EQ(scene.materials.at(0).color.texture, 0U);
  EXPECT_FALSE(scene.materials.at(0).vertex_colors);
  EXPECT_NEAR(scene.shapes[0].meshes.at(1).colors.at(0).z, 1, 1e-6);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ply:4: cannot find the image 'gone.png'")));
}

TEST_F(Ply, PolygonsAndStrips) {
  const std::string header = replace_all(kPlyHeader, "vertex 3", "vertex 4");
  const std::string concave_quad = "0 0 0\n2 1 0\n4 0 0\n2 3 0\n";
  EXPECT_EQ(compute_area(import_file("a.ply", header + concave_quad + "4 0 1 2 3")), 4);
  const Scene strips = import_file(
      "a.ply", replace_all(header, "face", "tristrips") + concave_quad + "8 0 1 2 3 -1 3 0 1");
  EXPECT_EQ(get_first_mesh(strips).triangles,
            (decltype(Mesh::triangles){{0, 1, 2}, {2, 1, 3}, {3, 0, 1}}));
}

TEST_F(Ply, ErrorsNameTheCause) {
  const std::string oversized_ply = replace_all(kPly, "vertex 3", "vertex 4000000000000000000");
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {kStl, "not a PLY file"},
      {replace_all(kPly, "float y", "real y"), "ply:5: unknown type 'real'"},
      {replace_all(kPly, "float y", "float w"), "lacks property x, y or z"},
      {replace_all(kPly, "3 0 1 2", "2 0 1"), "no surfaces"},
      {replace_all(kPly, "3 0 1 2", "3 0 1 3"), "ply:13: vertex index 3 is out of range"},
      {replace_all(kPly, "3 0 1 2", "3 0 1 -1"), "vertex index -1"},
      {replace_all(kPly, "3 0 1 2", "4000000000 0 1 2"), "ply:13: a list's length"},
      {replace_all(kPly, "1 0 0", "nan 0 0"), "ply:11: the position of vertex 1 is not finite"},
      {oversized_ply, "too short"},
      {replace_all(oversized_ply, "ascii", "binary_big_endian"), "too short"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(get_error("a.ply", text), HasSubstr(message));
}

std::string make_binary_stl(std::string header_comment, uint32_t count) {
  header_comment.resize(80, ' ');
  return header_comment + to_bytes(count) +
         to_bytes(std::array<float, 12>{0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0}) + "  ";
}

TEST_F(Stl, SyntaxVariantsGiveTheSameMesh) {
  for (const std::string& bytes :
       {kStl, "\xEF\xBB\xBF" + kStl, replace_all(kStl, "\n", "\r\n"), replace_all(kStl, "\n", "\r"),
        replace_all(kStl, "\n", " "), replace_all(kStl, "vertex", "VERTEX"),
        "\n " + kStl + "solid\nendsolid", make_binary_stl("", 1),
        make_binary_stl("solid a\nfacet normal", 1), make_binary_stl("solid", 0),
        make_binary_stl("solid", 1) + "\n"}) {
    EXPECT_EQ(get_corners(import_file("a.stl", bytes)), kTriangle) << bytes;
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Stl, ErrorsNameTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"solid\nendsolid\n", "no surfaces"},
      {replace_all(kStl, "1 0 0", "1 x 0"), "stl:5: 'x' is not a finite number"},
      {replace_all(kStl, "endloop", "vertex 1 1 0"), "stl:7: expected 'endloop'"},
      {replace_all(kStl, "\nfacet", "\nface"), "stl:2: expected 'facet'"},
      {kStl.substr(0, kStl.find("endloop")), "ends in the middle of a facet"},
      {make_binary_stl("solid", 2), "truncated"},
      {make_binary_stl("", 0xFFFFFFFF), "truncated"},
      {replace_all(make_binary_stl("", 1), to_bytes(1.0F), to_bytes(NAN)),
       "triangle 1 is not finite"},
  };
  for (const auto& [bytes, message] : cases)
    EXPECT_THAT(get_error("a.stl", bytes), HasSubstr(message));
  import_file("a.stl", kStl.substr(0, kStl.find("endsolid")));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("may be truncated")));
}

class Samples : public testing::Test {
 protected:
  void SetUp() override {
    if (get_test_data_directory().empty()) GTEST_SKIP() << "TILETRACE_TEST_DATA is not set";
  }

  static Scene load_sample(const std::filesystem::path& name) {
    Warnings warnings;
    return import_scene(get_test_data_directory() / "samples" / name, {}, warnings);
  }
};

TEST_F(Samples, EachLoadsOrGivesTheExpectedError) {
  const std::map<std::string, std::string> expected_errors = {
      {"box-external-resources.obj", "--allow-read"},
      {"box-incomplete-positions.obj", "out of range"},
      {"issue-356-leading-spaces-newmtl.obj", "no surfaces"}};
  size_t count = 0;
  for (const char* format : {"obj", "ply", "stl"}) {
    const std::filesystem::path root =
        std::filesystem::absolute(get_test_data_directory()) / "samples" / format;
    for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(root)) {
      if (!is_scene_file(file)) continue;
      SCOPED_TRACE(file);
      ++count;
      if (const auto found = expected_errors.find(file.filename());
          found != expected_errors.end()) {
        EXPECT_THAT([&] { load_sample(file); },
                    testing::ThrowsMessage<Error>(HasSubstr(found->second)));
        continue;
      }
      const Scene scene = load_sample(file);
      EXPECT_EQ(find_scene_violation(scene), "");
      EXPECT_TRUE(compute_area(scene) > 0 || !get_first_mesh(scene).capsules.empty());
    }
  }
  EXPECT_GT(count, 100U);
}

TEST_F(Samples, EncodingsOfOneModelAgree) {
  const std::pair<const char*, const char*> pairs[] = {
      {"ply/happly/platonic_shelf.ply", "ply/happly/platonic_shelf_ascii.ply"},
      {"ply/happly/platonic_shelf.ply", "ply/happly/platonic_shelf_big_endian.ply"},
      {"ply/draco/test_pos_color.ply", "ply/draco/test_pos_color_ascii.ply"},
      {"stl/assimp/Spider_binary.stl", "stl/assimp/Spider_ascii.stl"}};
  for (const auto& [first_path, second_path] : pairs) {
    const std::vector<Vec3> a = get_corners(load_sample(first_path));
    const std::vector<Vec3> b = get_corners(load_sample(second_path));
    ASSERT_EQ(a.size(), b.size());
    for (size_t i = 0; i < a.size(); ++i) ASSERT_LT(length(a[i] - b[i]), 1e-4) << second_path;
  }
}

}  // namespace
}  // namespace tiletrace
