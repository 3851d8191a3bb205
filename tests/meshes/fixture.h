// A fixture that imports small files written by the test.
#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "host/import/import.h"
#include "tests/support/scene_invariants.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline void PrintTo(Vec3 v, std::ostream* out) { *out << v.x << ' ' << v.y << ' ' << v.z; }

inline const std::string kThreeVertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

// Three corners for each triangle, mesh after mesh.
inline std::vector<Vec3> get_corners(const Scene& scene) {
  std::vector<Vec3> corners;
  for (const Shape& shape : scene.shapes) {
    for (const Mesh& mesh : shape.meshes) {
      for (const auto& triangle : mesh.triangles) {
        for (const uint32_t vertex : triangle) corners.push_back(mesh.positions.at(vertex));
      }
    }
  }
  return corners;
}

inline double compute_area(const Scene& scene) {
  const std::vector<Vec3> c = get_corners(scene);
  double area = 0;
  for (size_t i = 0; i < c.size(); i += 3)
    area += length(cross(c[i + 1] - c[i], c[i + 2] - c[i])) / 2;
  return area;
}

inline const Mesh& get_first_mesh(const Scene& scene) { return scene.shapes.at(0).meshes.at(0); }

inline std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t offset = 0; (offset = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, offset)).append(to);
    text.remove_prefix(offset + from.size());
  }
  return result.append(text);
}

template <typename T>
std::string to_bytes(T value, bool big_endian = false) {
  std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

class ModelTest : public testing::Test {
 protected:
  Scene import_file(const std::string& name, std::string_view bytes) {
    // ext4 flushes a file that is truncated and written again.
    std::filesystem::remove(directory.get_path() / name);
    Warnings collector;
    Scene scene = import_scene(directory.write_file(name, bytes), {}, collector);
    warnings = collector.get_messages();
    EXPECT_EQ(find_scene_violation(scene), "");
    return scene;
  }

  std::string get_error(const std::string& name, std::string_view bytes) {
    try {
      import_file(name, bytes);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  // One texel, whose three bytes are given.
  void write_image(const std::string& name, const std::string& texel = "abc") {
    directory.write_file(name, "P6 1 1 255\n" + texel);
  }

  TemporaryDirectory directory;
  std::vector<std::string> warnings;
};

}  // namespace tiletrace
