#include "host/import/gltf/json.h"

#include <nlohmann/json.hpp>

#include "host/import/gltf/json_repair.h"
#include "host/support/json.h"
#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

constexpr double kIntegerLimit = 0x1p48;
// Exceeds the depth of every value that the importer reads; `extras` may be nested more deeply.
constexpr int kMaxPathDepth = 16;
// Each search traverses the file, and a file can have a warning for every value.
constexpr size_t kMaxPathSearchCount = 256;

// A JSON path is computed only for an error message, so that Json views need not store one.
std::optional<std::string> find_json_path(const nlohmann::json& parent,
                                          const nlohmann::json* target, int depth) {
  if (&parent == target) return "";
  if (!parent.is_structured() || depth == kMaxPathDepth) return std::nullopt;
  for (auto child = parent.begin(); child != parent.end(); ++child) {
    const auto suffix = find_json_path(*child, target, depth + 1);
    if (!suffix) continue;
    if (parent.is_object()) return fmt::format(".{}{}", child.key(), *suffix);
    return fmt::format("[{}]{}", child - parent.begin(), *suffix);
  }
  return std::nullopt;
}

nlohmann::json parse_with_repairs(std::string_view text, const Location& location,
                                  Warnings& warnings) {
  try {
    return parse_json<nlohmann::json>(text, location);
  } catch (const Error&) {
    const RepairedJson repaired = repair_json(text);
    if (repaired.repairs.empty()) throw;
    nlohmann::json root = parse_json<nlohmann::json>(repaired.text, location);
    for (const auto& [offset, description] : repaired.repairs) {
      warnings.add({location.file, get_line_number(text, offset)},
                   fmt::format("invalid JSON: {}", description));
    }
    return root;
  }
}

}  // namespace

JsonFile::JsonFile(std::string_view text, const std::filesystem::path& path,
                   Warnings& file_warnings)
    : location{path}, warnings(file_warnings) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error(location, "the file is UTF-16, but glTF requires UTF-8");
  }
  root = std::make_shared<nlohmann::json>(parse_with_repairs(text, location, warnings));
}

std::string Json::get_json_path() const {
  if (++file_->path_search_count > kMaxPathSearchCount) return "another value";
  std::string json_path = find_json_path(*file_->root, value_, 0).value_or("");
  if (missing_key_) json_path += "." + *missing_key_;
  return json_path.empty() ? "the file" : json_path.substr(1);
}

void Json::throw_invalid_value(std::string_view expected) const {
  if (missing_key_) throw_error("is missing");
  if (value_->is_structured())
    throw_error("must be {}, but is an {}", expected, value_->type_name());
  throw_error("must be {}, but is {}", expected,
              value_->is_string() ? quote_excerpt(get_string()) : value_->dump());
}

void Json::check_value(bool is_valid, const char* expected) const {
  if (missing_key_ || !is_valid) throw_invalid_value(expected);
}

Json Json::operator[](std::string_view key) const {
  if (missing_key_) return *this;
  // Some JSON libraries write an empty object as [].
  check_value(value_->is_object() || (value_->is_array() && value_->empty()), "an object");
  const auto found = value_->find(key);
  if (found != value_->end() && !found->is_null()) return {file_, &*found};
  Json absent = *this;
  absent.missing_key_ = key;
  return absent;
}

std::string Json::get_name() const {
  if (missing_key_) return {};
  const auto found = value_->find("name");
  return found != value_->end() && found->is_string() ? found->get<std::string>() : std::string();
}

std::vector<std::string> Json::get_keys() const {
  check_value(value_->is_object(), "an object");
  std::vector<std::string> keys;
  for (const auto& member : value_->items()) keys.push_back(member.key());
  return keys;
}

size_t Json::size() const {
  if (missing_key_) return 0;
  check_value(value_->is_array(), "an array");
  return value_->size();
}

Json Json::get_element(size_t index) const {
  if (index >= size()) throw_error("needs at least {} elements, but has {}", index + 1, size());
  return {file_, &(*value_)[index]};
}

std::vector<Json> Json::get_elements() const {
  std::vector<Json> elements;
  elements.reserve(size());
  for (size_t i = 0; i < size(); ++i) elements.push_back(get_element(i));
  return elements;
}

uint64_t Json::get_integer() const {
  // Exporters may write 3.0 for 3.
  const double value = value_->is_number() ? value_->get<double>() : -1;
  check_value(value >= 0 && value < kIntegerLimit && value == std::floor(value),
              "an integer in [0, 2^48)");
  return static_cast<uint64_t>(value);
}

double Json::get_double() const {
  check_value(value_->is_number(), "a number");
  // Exporters write DBL_MAX for an unlimited value.
  return std::clamp<double>(value_->get<double>(), -kLargeFloat, kLargeFloat);
}

std::string_view Json::get_string() const {
  check_value(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

bool Json::get_bool() const {
  check_value(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::vector<float> Json::get_floats() const {
  std::vector<float> numbers(size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = get_element(i).get_float();
  return numbers;
}

Vec2 Json::get_vec2() const { return {get_element(0).get_float(), get_element(1).get_float()}; }

Vec3 Json::get_vec3() const {
  return {get_element(0).get_float(), get_element(1).get_float(), get_element(2).get_float()};
}

Vec4 Json::get_vec4() const { return with_w(get_vec3(), get_element(3).get_float()); }

uint32_t Json::get_index_into(const Json& array) const {
  const uint64_t index = get_integer();
  if (index < array.size()) return static_cast<uint32_t>(index);
  throw_error("is {}, but {} has {} elements", index, array.get_json_path(), array.size());
}

}  // namespace tiletrace::gltf
