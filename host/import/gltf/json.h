// Checked access to a glTF file's JSON. A value of the wrong type, or a missing one that has no
// default, throws a JsonError with its JSON path, such as "meshes[2].primitives[0].indices".
#pragma once

#include <fmt/core.h>

#include <atomic>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "host/support/error.h"
#include "renderer/math/vector.h"

namespace tiletrace::gltf {

class JsonError : public Error {
 public:
  JsonError(const Location& location, const std::string& problem)
      : Error(location, problem), problem_(problem) {}
  const std::string& get_problem() const { return problem_; }  // without the location

 private:
  std::string problem_;
};

struct JsonFile {
  JsonFile(std::string_view text, const std::filesystem::path& path, Warnings& file_warnings);

  // Calls read(). A JsonError becomes a warning that ends with `consequence`.
  template <class Read>
  void read_optional(std::string_view consequence, const Read& read) const {
    try {
      read();
    } catch (const JsonError& error) {
      add_warning(error, consequence);
    }
  }

  void add_warning(const JsonError& error, std::string_view consequence) const {
    warnings.add(location, fmt::format("{}; {}", error.get_problem(), consequence));
  }

  Location location;
  Warnings& warnings;
  std::shared_ptr<const nlohmann::json> root;
  mutable std::atomic<size_t> path_search_count = 0;
};

// A view of one value, which may be absent. An absent value has absent members and no elements.
class Json {
 public:
  explicit Json(const JsonFile& file) : Json(&file, file.root.get()) {}
  explicit operator bool() const { return !missing_key_; }

  Json operator[](std::string_view key) const;
  Json get_extension(std::string_view name) const { return (*this)["extensions"][name]; }
  std::vector<std::string> get_keys() const;

  size_t size() const;
  Json get_element(size_t index) const;
  std::vector<Json> get_elements() const;

  uint64_t get_integer() const;  // in [0, 2^48), so that offsets cannot overflow
  uint64_t get_integer(uint64_t fallback) const { return *this ? get_integer() : fallback; }
  double get_double() const;  // clamped to the range of a float
  float get_float() const { return static_cast<float>(get_double()); }
  std::string_view get_string() const;
  bool get_bool() const;
  std::vector<float> get_floats() const;
  Vec2 get_vec2() const;
  Vec3 get_vec3() const;
  Vec4 get_vec4() const;

  // These return `fallback` for an absent value, and with a warning for one of the wrong type.
  float get_float(float fallback) const { return get_or(&Json::get_float, fallback); }
  std::string_view get_string(std::string_view fallback) const {
    return get_or(&Json::get_string, fallback);
  }
  bool get_bool(bool fallback) const { return get_or(&Json::get_bool, fallback); }
  Vec2 get_vec2(Vec2 fallback) const { return get_or(&Json::get_vec2, fallback); }
  Vec3 get_vec3(Vec3 fallback) const { return get_or(&Json::get_vec3, fallback); }
  Vec4 get_vec4(Vec4 fallback) const { return get_or(&Json::get_vec4, fallback); }

  // The member "name". It does not affect the image, so one of the wrong type is simply empty.
  std::string get_name() const;

  // This value as a validated index into `array`, and the element that it references.
  uint32_t get_index_into(const Json& array) const;
  Json dereference(const Json& array) const { return array.get_element(get_index_into(array)); }

  std::string get_json_path() const;
  // These throw a JsonError whose message starts with this value's JSON path.
  template <class... Args>
  [[noreturn]] void throw_error(fmt::format_string<Args...> format, Args&&... args) const {
    const std::string problem = fmt::format(format, std::forward<Args>(args)...);
    throw JsonError(file_->location, get_json_path() + " " + problem);
  }
  [[noreturn]] void throw_invalid_value(std::string_view expected) const;

 private:
  Json(const JsonFile* file, const nlohmann::json* value) : file_(file), value_(value) {}
  void check_value(bool is_valid, const char* expected) const;

  // Assigning to `fallback` in read_optional would be shorter, but GCC 12.2 at -O2 then loses its
  // initial value when get_value throws.
  template <class Value>
  Value get_or(Value (Json::*get_value)() const, Value fallback) const {
    try {
      if (*this) return (this->*get_value)();
    } catch (const JsonError& error) {
      file_->add_warning(error, "the default is used");
    }
    return fallback;
  }

  const JsonFile* file_;
  const nlohmann::json* value_;  // when absent, the nearest parent that exists
  std::optional<std::string> missing_key_;
};

}  // namespace tiletrace::gltf
