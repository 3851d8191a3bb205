// Random meshes and polygons, and corrupt files. The large ones span many chunks and blocks.
#include <random>
#include <set>

#include "host/import/mesh/blocks.h"
#include "host/import/mesh/triangulate.h"
#include "host/import/obj/weld.h"
#include "host/support/limits.h"
#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

struct Polygons {
  std::vector<Vec3> positions;
  std::vector<std::vector<int>> faces;
  std::vector<Vec3> corners;  // of the triangles that they represent
};

// Integers, which every format represents exactly.
std::string format_point(Vec3 p) {
  return std::to_string(int(p.x)) + " " + std::to_string(int(p.y)) + " " + std::to_string(int(p.z));
}

// Each face follows its vertices, and references them by negative indices.
std::string encode_obj(const Polygons& model) {
  std::string text;
  for (const std::vector<int>& face : model.faces) {
    for (const int vertex : face) text += "v " + format_point(model.positions[vertex]) + "\r\n";
    text += face.size() == 3 ? "f -3 \\\r\n-2 -1\n" : "f -4 -3 \\\n-2 \\\n-1\n";
  }
  return text;
}

std::string encode_ply(const Polygons& model, const std::string& format) {
  const bool is_text = format == "ascii";
  const bool is_big_endian = format == "binary_big_endian";
  std::string bytes = "ply\nformat " + format + " 1.0\nelement face " +
                      std::to_string(model.faces.size()) +
                      "\nproperty list ushort int vertex_index\nelement vertex " +
                      std::to_string(model.positions.size()) +
                      "\nproperty float x\nproperty double y\nproperty short z\nend_header\n";
  for (const std::vector<int>& face : model.faces) {
    bytes += is_text ? std::to_string(face.size()) : to_bytes<uint16_t>(face.size(), is_big_endian);
    for (const int vertex : face)
      bytes += is_text ? " " + std::to_string(vertex) : to_bytes(vertex, is_big_endian);
    if (is_text) bytes += '\n';
  }
  for (const Vec3 p : model.positions) {
    bytes += is_text ? format_point(p) + "\n"
                     : to_bytes(p.x, is_big_endian) + to_bytes<double>(p.y, is_big_endian) +
                           to_bytes(static_cast<int16_t>(p.z), is_big_endian);
  }
  return bytes;
}

std::string encode_stl(const Polygons& model, bool is_text) {
  const std::vector<Vec3>& c = model.corners;
  std::string bytes = is_text ? "solid\n" : std::string(80, ' ') + to_bytes<uint32_t>(c.size() / 3);
  for (size_t i = 0; i < c.size(); i += 3) {
    bytes += is_text ? "facet normal 0 0 0\nouter loop\nvertex " + format_point(c[i]) +
                           "\nvertex " + format_point(c[i + 1]) + "\nvertex " +
                           format_point(c[i + 2]) + "\nendloop\nendfacet\n"
                     : to_bytes(std::array{splat(0), c[i], c[i + 1], c[i + 2]}) + "  ";
  }
  return is_text ? bytes + "endsolid\n" : bytes;
}

std::vector<std::pair<std::string, std::string>> encode_all_formats(const Polygons& model) {
  return {{"a.obj", encode_obj(model)},
          {"text.ply", encode_ply(model, "ascii")},
          {"little.ply", encode_ply(model, "binary_little_endian")},
          {"big.ply", encode_ply(model, "binary_big_endian")},
          {"text.stl", encode_stl(model, true)},
          {"binary.stl", encode_stl(model, false)}};
}

class Property : public ModelTest {
 protected:
  uint32_t get_random_integer(size_t bound) { return random() % bound; }
  Vec3 random_point() {
    return Vec3{float(get_random_integer(2000)), float(get_random_integer(2000)),
                float(get_random_integer(2000))} -
           splat(1000);
  }

  // Triangles and, from face `first_quad` on, some parallelograms.
  Polygons make_random_polygons(size_t count, size_t first_quad) {
    Polygons model;
    for (size_t i = 0; i < count; ++i) {
      const int first = static_cast<int>(model.positions.size());
      const Vec3 a = random_point(), b = random_point(), c = random_point(), d = a + c - b;
      model.positions.insert(model.positions.end(), {a, b, c, d});
      model.faces.push_back({first, first + 1, first + 2});
      model.corners.insert(model.corners.end(), {a, b, c});
      if (i < first_quad || get_random_integer(2) == 0) continue;
      model.faces.back().push_back(first + 3);
      model.corners.insert(model.corners.end(), {a, c, d});
    }
    return model;
  }

  std::mt19937 random{6};
};

TEST_F(Property, EveryFormatRoundTrips) {
  constexpr size_t kLargeFaceCount = kBlockSize + 1000;
  for (const Polygons& model : {make_random_polygons(1, 1), make_random_polygons(30, 30),
                                make_random_polygons(kLargeFaceCount, kLargeFaceCount - 100)}) {
    for (const auto& [name, bytes] : encode_all_formats(model)) {
      EXPECT_TRUE(get_corners(import_file(name, bytes)) == model.corners) << name;
      EXPECT_THAT(warnings, IsEmpty());
    }
  }
}

TEST_F(Property, StateAndLineNumbersCrossChunks) {
  const std::string padding = "#" + std::string(kTextChunkSize, '-') + "\n\n";
  directory.write_file("m.mtl", "newmtl a\nKd 0.25\nnewmtl b\nKd 0.5");
  const std::string text = replace_all(
      kThreeVertices +
          "mtllib m.mtl\nusemtl a\ns 1\n@@f 1 2 3\nusemtl b\n@s off\nf 1 2 3\nusemtl a\n@f 3 2 1\n",
      "@", padding);
  const Scene scene = import_file("a.obj", text);
  ASSERT_EQ(scene.materials.size(), 2U);
  EXPECT_EQ(scene.materials[0].color.value, splat(0.25F));
  const Vec3 up{0, 0, 1}, none{0, 0, 0};
  EXPECT_EQ(get_first_mesh(scene).normals, (std::vector{up, up, up, none, none, none}));
  EXPECT_THAT(get_error("a.obj", text + "f 1 2 x\n" + padding + "v x"), HasSubstr("obj:21: 'x'"));
  import_file("a.obj", text + "f 1 2 9\n" + padding + "f 1 2 8");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("obj:21: vertex index 9")));
}

TEST_F(Property, WeldingIndexesCornersInOrderOfFirstUse) {
  for (const uint32_t position_count : {1, 300, 1 << 30}) {
    std::vector<obj::Corner> corners(3 * kBlockSize + 300);
    for (obj::Corner& corner : corners)
      corner = {get_random_integer(position_count), get_random_integer(2), get_random_integer(40)};
    const obj::WeldResult welded = obj::weld_corners(corners);
    std::map<uint64_t, uint32_t> vertex_indices;
    for (size_t i = 0; i < corners.size(); ++i) {
      const uint64_t key = corners[i].position * 80ULL + corners[i].uv * 40 + corners[i].normal;
      const auto [found, is_new] = vertex_indices.try_emplace(key, vertex_indices.size());
      ASSERT_EQ(welded.triangles[i / 3][i % 3], found->second);
      ASSERT_TRUE(!is_new || welded.vertices.at(found->second) == i);
    }
    EXPECT_EQ(welded.vertices.size(), vertex_indices.size());
  }
}

// The outlines of columns of random heights have many collinear and duplicate corners.
TEST_F(Property, TrianglesCoverExactlyThePolygonWithItsWinding) {
  const std::filesystem::path file;
  Triangulator triangulator(file);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Vec3> outline, top;
    float area = 0;
    for (uint32_t column = 0, column_count = 1 + get_random_integer(10); column < column_count;
         ++column) {
      const float x = column, low = -1.0F - get_random_integer(3), high = get_random_integer(3);
      outline.insert(outline.end(), {{x, low, 0}, {x + 1, low, 0}});
      top.insert(top.end(), {{x, high, 0}, {x + 1, high, 0}});
      area += high - low;
    }
    outline.insert(outline.end(), top.rbegin(), top.rend());
    std::rotate(outline.begin(), outline.begin() + get_random_integer(outline.size()),
                outline.end());
    const Vec3 u = random_point(), v = random_point();
    std::vector<Vec3> polygon(outline.size());
    std::ranges::transform(outline, polygon.begin(), [&](Vec3 p) { return u * p.x + v * p.y; });

    const auto triangles = triangulator.triangulate_polygon(polygon);
    ASSERT_EQ(triangles.size(), polygon.size() - 2);
    for (const auto& [a, b, c] : triangles) {
      const float triangle_area = cross(outline[b] - outline[a], outline[c] - outline[a]).z / 2;
      ASSERT_GE(triangle_area, 0) << trial;
      area -= triangle_area;
    }
    ASSERT_EQ(area, 0) << trial;
  }
}

TEST_F(Property, TriangleCountIsCornerCountMinusTwo) {
  const std::filesystem::path file;
  Triangulator triangulator(file);
  std::vector<Vec3> polygon = {random_point(), random_point()};
  while (polygon.size() < 100) {
    polygon.push_back(get_random_integer(4) == 0 ? polygon[get_random_integer(polygon.size())]
                                                 : random_point());
    ASSERT_EQ(triangulator.triangulate_polygon(polygon).size(), polygon.size() - 2);
  }
  polygon.resize(limits::kMaxConcaveCornerCount + 1);
  EXPECT_THROW(triangulator.triangulate_polygon(polygon), Error);
}

TEST_F(Property, ATruncatedBinaryFileIsAlwaysRejected) {
  for (const auto& [name, bytes] : encode_all_formats(make_random_polygons(3, 1))) {
    const bool is_binary = name != "a.obj" && !name.starts_with("text");
    for (size_t size = 0; size < bytes.size(); ++size) {
      const std::string error = get_error(name, bytes.substr(0, size));
      EXPECT_TRUE(error.empty() ? !is_binary : error.find(name) != std::string::npos)
          << name << size;
    }
  }
}

TEST_F(Property, ACorruptFileGivesAValidSceneOrAnErrorThatNamesIt) {
  const std::string insertions[] = {"-",    "9",  "99999999999", "e38", "nan", "/",
                                    "\\\n", "\n", " ",           "#",   "\xFF"};
  for (const auto& [name, original] : encode_all_formats(make_random_polygons(4, 2))) {
    std::set<bool> results;
    for (int trial = 0; trial < 300; ++trial) {
      std::string bytes = original;
      bytes.replace(get_random_integer(bytes.size()), get_random_integer(3),
                    insertions[get_random_integer(std::size(insertions))]);
      if (get_random_integer(2) == 0)
        bytes[get_random_integer(bytes.size())] = static_cast<char>(random());
      const std::string error = get_error(name, bytes);
      EXPECT_TRUE(error.empty() || error.find(name) != std::string::npos) << error;
      results.insert(error.empty());
    }
    EXPECT_EQ(results.size(), 2U) << name;
  }
}

}  // namespace
}  // namespace tiletrace
