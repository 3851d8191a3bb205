// Builds small glTF files for the tests, and imports them.
#pragma once

#include <gmock/gmock.h>

#include "host/import/import.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {

template <typename T>
std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

MATCHER_P3(IsNear, x, y, z, "") {
  *result_listener << arg.x << ", " << arg.y << ", " << arg.z;
  return length(arg - Vec3{float(x), float(y), float(z)}) < 1e-3F;
}

// Starts with view 0 and accessor 0, a unit triangle, which mesh 0 and node 0 use unless a test
// replaces them. JSON is written with single quotes.
class GltfBuilder {
 public:
  GltfBuilder();

  // Each returns the new element's index.
  std::string add_view(const std::string& bytes, const std::string& extra_members = "");
  std::string append(const std::string& array, const std::string& element);
  template <typename T>
  std::string add_accessor(const std::string& type, const std::vector<T>& values,
                           const std::string& extra_members = "") {
    const int component = std::is_same_v<T, float> ? 5126
                          : sizeof(T) == 4         ? 5125
                                                   : 5118 + 2 * sizeof(T) + std::is_unsigned_v<T>;
    return append_accessor(type, component, values.size(), add_view(to_bytes(values)),
                           extra_members);
  }
  // A texture whose image has one texel.
  std::string add_texture(const std::vector<uint8_t>& rgba);

  GltfBuilder& set(const std::string& member, const std::string& json);
  GltfBuilder& set_primitive(const std::string& members);
  GltfBuilder& set_material(const std::string& members);

  std::string make_json(const std::string& buffer_members = "") const;
  std::string make_glb() const;
  const std::string& get_buffer() const { return buffer_; }

  Scene load(std::string_view file_bytes);
  Scene load() { return load(make_glb()); }
  // The error message, or an empty string if the file loads.
  std::string get_load_error(std::string_view file_bytes);
  std::string get_load_error() { return get_load_error(make_glb()); }

  ImportOptions options;
  TemporaryDirectory directory;
  std::vector<std::string> warnings;

 private:
  std::string append_accessor(const std::string& type, int component, size_t value_count,
                              const std::string& view, const std::string& extra_members);

  std::string buffer_;
  std::map<std::string, std::string> members_;
  std::map<std::string, std::vector<std::string>> arrays_;
};

inline Mesh get_first_mesh(const Scene& scene) { return scene.shapes.at(0).meshes.at(0); }

}  // namespace tiletrace
