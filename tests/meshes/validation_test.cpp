// Invalid values and data loss in mesh files.
#include "host/import/mesh/formats.h"
#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

using Validation = ModelTest;

const std::vector<Vec3> kTriangle = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
const char* const kInvalidNumbers[] = {"nan",  "-nan(ind)", "-1.#IND00", "1.#INF",
                                       "-inf", "1e39",      "3.4e38"};

std::string make_ply_header(const std::string& format, int vertex_count, int face_count,
                            const std::string& extra_properties = "") {
  return "ply\nformat " + format + " 1.0\nelement vertex " + std::to_string(vertex_count) +
         "\nproperty float x\nproperty float y\nproperty float z\n" + extra_properties +
         "element face " + std::to_string(face_count) +
         "\nproperty list uchar int vertex_indices\nend_header\n";
}

const std::string kBinaryVertices = to_bytes(std::array{kTriangle[0], kTriangle[1], kTriangle[2]});
const std::string kBinaryFace = "\3" + to_bytes(std::array{0, 1, 2});

TEST_F(Validation, TrianglesWithAnInvalidPositionAreDropped) {
  const std::string facet =
      "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 "
      "0\nendloop\nendfacet\n";
  for (const std::string number : kInvalidNumbers) {
    const std::string vertices = std::string(kThreeVertices).append("v 0 ").append(number);
    const std::array<std::string, 3> cases[] = {
        {"a.obj", vertices + " 0\ns 1\no a\nf 1 2 4\no b\nf 1 2 3",
         "obj:4: the position of vertex 4"},
        {"a.obj", vertices + " 0\nf 4 1 2 3", "obj:4: the position"},
        {"a.ply",
         make_ply_header("ascii", 4, 1) + "0 0 0\n1 0 0\n0 1 0\n0 0 " + number + "\n4 0 1 3 2",
         "ply:13: the position of vertex 3"},
        {"a.stl", "solid\n" + facet + replace_all(facet, "1 0 0", number + " 0 0") + "endsolid",
         "triangle 2"}};
    for (const auto& [name, text, location] : cases) {
      SCOPED_TRACE(text);
      EXPECT_EQ(get_corners(import_file(name, text)), kTriangle);
      EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr(location), HasSubstr("dropped 1 of 2"))));
    }
  }
}

TEST_F(Validation, GeometryReadersDropInvalidTriangles) {
  Warnings collector;
  const auto obj = directory.write_file("a.obj", kThreeVertices + "v nan 0 0\nf 1 2 4\nf 1 2 3");
  const auto ply = directory.write_file("a.ply", make_ply_header("binary_little_endian", 4, 2) +
                                                     kBinaryVertices + to_bytes(splat(NAN)) + "\3" +
                                                     to_bytes(std::array{0, 1, 3}) + kBinaryFace);
  for (const Mesh& mesh : {read_obj_mesh(obj, collector), read_ply_mesh(ply, collector)}) {
    EXPECT_EQ(mesh.triangles.size(), 1U);
    for (const Vec3 position : mesh.positions) EXPECT_TRUE(is_finite(position));
  }
  EXPECT_EQ(collector.get_messages().size(), 2U);
}

TEST_F(Validation, NonFiniteAttributesAreReadAsZero) {
  const Scene obj =
      import_file("a.obj", kThreeVertices + "vn 1e39 0 0\nvt nan inf\nf 1/1/1 2/1/1 3/1/1");
  EXPECT_EQ(get_first_mesh(obj).normals.at(0), splat(0));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("read as 0")));
  for (const std::string names : {"nx ny nz", "u v w", "red green blue"}) {
    const std::string properties =
        replace_all(" " + names, " ", "\nproperty float ").substr(1) + "\n";
    const Scene ply =
        import_file("a.ply", make_ply_header("ascii", 3, 1, properties) +
                                 "0 0 0 1.#QNAN 0 0\n1 0 0 0 0 1\n0 1 0 0 0 1\n3 0 1 2");
    EXPECT_EQ(get_corners(ply), kTriangle);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("read as 0")));
  }
}

TEST_F(Validation, ZeroFilledDataIsReported) {
  const std::string zeros(100, '\0');
  import_file("a.obj", kThreeVertices + "f 1 2 3\n" + zeros + "\nf 3 2 1");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("obj:5: the text contains 100 NUL bytes")));
  EXPECT_THAT(get_error("a.obj", kThreeVertices + zeros + "\nf 1 2 4"), HasSubstr("100 NUL bytes"));
  EXPECT_THAT(get_error("a.obj", kThreeVertices + zeros), HasSubstr("100 NUL bytes"));
  directory.write_file("m.mtl", "newmtl m\n" + zeros);
  import_file("a.obj", kThreeVertices + "mtllib m.mtl\nf 1 2 3");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("m.mtl:2: the text contains 100 NUL bytes")));
  import_file("a.stl", std::string(80, ' ') + to_bytes(3) + to_bytes(splat(0)) + kBinaryVertices +
                           "  " + zeros);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("from triangle 2 of 3 is NUL bytes")));
  import_file("a.ply", make_ply_header("binary_little_endian", 3, 3) + kBinaryVertices +
                           kBinaryFace + zeros.substr(0, 26));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("skipped 2 of 3 faces")));
}

TEST_F(Validation, PlyDataBeyondTheDeclaredCountsIsReported) {
  const std::string binary =
      make_ply_header("binary_little_endian", 3, 1) + kBinaryVertices + kBinaryFace;
  import_file("a.ply", binary + kBinaryFace);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ignored 13 byte(s) after the last element")));
  import_file("a.ply", binary + "\r\n");
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace tiletrace
