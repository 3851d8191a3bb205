// One element of a Mitsuba scene, and its typed parameters. Elements record whether they were read,
// so that unused ones can be reported.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <span>

#include "host/support/error.h"
#include "renderer/math/transform.h"

namespace tiletrace::mitsuba {

struct Element {
  std::string tag;
  std::string name;  // as a parameter of its parent
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Element> children;
  const std::filesystem::path* file = nullptr;
  size_t line = 0;
  const Element* target = nullptr;  // the element that a <ref> resolves to
  mutable bool is_read = false;

  Location get_location() const { return {*file, line}; }
  const std::string* find_attribute(std::string_view key) const;
  const std::string& get_attribute(std::string_view key) const;
  const std::string& get_type() const { return get_attribute("type"); }
  // Such as `bsdf "diffuse"` or `float "alpha"`, for messages.
  std::string format_label() const;
  template <typename... Args>
  [[noreturn]] void throw_error(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(get_location(), fmt::format(format, std::forward<Args>(args)...));
  }

  // These follow references, and mark what they return as read.
  const Element* find_parameter(std::string_view key) const;
  const Element& get_parameter(std::string_view key) const;
  std::vector<const Element*> find_objects(std::string_view kind) const;
  const Element* find_object(std::string_view kind) const;  // the only one, or null

  // Marks parameters that do not affect the image, or all descendants, as read.
  void ignore_parameters(std::initializer_list<std::string_view> keys) const;
  void ignore_all() const;

  // This element's own value.
  std::vector<float> as_numbers(std::string_view key = "value") const;
  float as_number(std::string_view key = "value") const;
  Vec3 as_vector(float default_component = 0) const;  // value="..." or x, y and z

  // A parameter's value.
  float get_number(std::string_view key, float fallback) const;
  float get_positive_number(std::string_view key, float fallback) const;
  int64_t get_integer(std::string_view key, int64_t fallback, int64_t min_value,
                      int64_t max_value) const;
  bool get_boolean(std::string_view key, bool fallback) const;
  Vec3 get_vector(std::string_view key, Vec3 fallback) const;
  Transform get_transform(std::string_view key) const;
  // The index of a string parameter's value in `names`; the first is the default.
  size_t get_choice(std::string_view key, std::initializer_list<std::string_view> names) const;
};

// Numbers separated by commas, colons or white space.
std::vector<float> parse_numbers(std::string_view text, const Element& source);

// Throws Error, naming `label`, if `direction` is zero.
Vec3 normalize_direction(Vec3 direction, const Element& source, const char* label);

// Warns of each element inside `parent` that nothing read.
void report_unread(const Element& parent, Warnings& warnings);

}  // namespace tiletrace::mitsuba
