#include "host/import/mitsuba/element.h"

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace::mitsuba {
namespace {

const Element* resolve_reference(const Element& child) {
  child.is_read = true;
  if (child.target == nullptr) return &child;
  child.target->is_read = true;
  return child.target;
}

Vec3 read_vector(const Element& element, std::string_view key) {
  const std::vector<float> values = element.as_numbers(key);
  if (values.size() == 1) return splat(values[0]);
  if (values.size() == 3) return {values[0], values[1], values[2]};
  element.throw_error("{} needs 1 or 3 numbers in \"{}\", but has {}", element.format_label(), key,
                      values.size());
}

Transform read_matrix(const Element& operation) {
  const std::vector<float> m = operation.as_numbers();
  if (m.size() == 9) return {{m[0], m[3], m[6]}, {m[1], m[4], m[7]}, {m[2], m[5], m[8]}, {0, 0, 0}};
  if (m.size() != 16) operation.throw_error("a matrix needs 9 or 16 numbers, not {}", m.size());
  if (length(Vec3{m[12], m[13], m[14]}) + fabsf(m[15] - 1) > 1e-4F)
    operation.throw_error("the last row of a row-major matrix must be 0 0 0 1");
  return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
}

// Mitsuba looks along +z, with +x to the left.
Transform read_look_at(const Element& operation) {
  const Vec3 origin = read_vector(operation, "origin");
  const Vec3 forward =
      normalize_direction(read_vector(operation, "target") - origin, operation, "target - origin");
  const Vec3 up = operation.find_attribute("up") != nullptr
                      ? read_vector(operation, "up")
                      : make_orthonormal_frame(forward).tangent;
  const Vec3 left =
      normalize_direction(cross(up, forward), operation, "cross(up, target - origin)");
  return {left, cross(forward, left), forward, origin};
}

Transform read_transform_operation(const Element& operation) {
  operation.is_read = true;
  if (operation.tag == "matrix") return read_matrix(operation);
  if (operation.tag == "translate") return make_translation(operation.as_vector());
  if (operation.tag == "scale") return make_scaling(operation.as_vector(1));
  if (operation.tag == "lookat") return read_look_at(operation);
  if (operation.tag == "rotate") {
    return make_rotation(normalize_direction(operation.as_vector(), operation, "the axis"),
                         radians(operation.as_number("angle")));
  }
  operation.throw_error("<{}> cannot be part of a transform", operation.tag);
}

}  // namespace

Vec3 normalize_direction(Vec3 direction, const Element& source, const char* label) {
  const Vec3 unit = normalize_or(direction, splat(0));
  if (unit == splat(0)) source.throw_error("{}: {} has zero length", source.format_label(), label);
  return unit;
}

std::vector<float> parse_numbers(std::string_view text, const Element& source) {
  constexpr std::string_view kSeparators = " \t\r\n,:";
  std::vector<float> values;
  for (size_t start = text.find_first_not_of(kSeparators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(kSeparators, start);
    const std::string_view word = text.substr(start, end - start);
    const std::optional<float> value = parse_float(word);
    if (!value) source.throw_error("{}: {}", source.format_label(), describe_invalid_number(word));
    values.push_back(*value);
    start = text.find_first_not_of(kSeparators, end);
  }
  return values;
}

const std::string* Element::find_attribute(std::string_view key) const {
  for (const auto& [attribute_name, value] : attributes) {
    if (attribute_name == key) return &value;
  }
  return nullptr;
}

const std::string& Element::get_attribute(std::string_view key) const {
  if (const std::string* value = find_attribute(key)) return *value;
  throw_error("{} needs the attribute \"{}\"", format_label(), key);
}

std::string Element::format_label() const {
  const std::string* kind = find_attribute("type");
  const std::string& label = kind != nullptr ? *kind : name;
  return label.empty() ? "<" + tag + ">" : fmt::format("{} \"{}\"", tag, label);
}

const Element* Element::find_parameter(std::string_view key) const {
  const auto found = std::ranges::find(children, key, &Element::name);
  return found == children.end() ? nullptr : resolve_reference(*found);
}

const Element& Element::get_parameter(std::string_view key) const {
  if (const Element* found = find_parameter(key)) return *found;
  throw_error("{} needs the parameter \"{}\"", format_label(), key);
}

std::vector<const Element*> Element::find_objects(std::string_view kind) const {
  std::vector<const Element*> found;
  for (const Element& child : children) {
    const Element& resolved = child.target != nullptr ? *child.target : child;
    if (resolved.tag == kind) found.push_back(resolve_reference(child));
  }
  return found;
}

const Element* Element::find_object(std::string_view kind) const {
  const std::vector<const Element*> found = find_objects(kind);
  if (found.size() > 1) throw_error("{} can contain only one <{}>", format_label(), kind);
  return found.empty() ? nullptr : found.front();
}

void Element::ignore_parameters(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) find_parameter(key);
}

void Element::ignore_all() const {
  is_read = true;
  for (const Element& child : children) child.ignore_all();
}

std::vector<float> Element::as_numbers(std::string_view key) const {
  return parse_numbers(get_attribute(key), *this);
}

float Element::as_number(std::string_view key) const {
  const std::vector<float> values = as_numbers(key);
  if (values.size() == 1) return values[0];
  throw_error("{} needs one number, not {}", format_label(), quote_excerpt(get_attribute(key)));
}

Vec3 Element::as_vector(float default_component) const {
  if (find_attribute("value") != nullptr) return read_vector(*this, "value");
  const auto get_component = [&](std::string_view key) {
    return find_attribute(key) != nullptr ? as_number(key) : default_component;
  };
  return {get_component("x"), get_component("y"), get_component("z")};
}

float Element::get_number(std::string_view key, float fallback) const {
  const Element* found = find_parameter(key);
  return found != nullptr ? found->as_number() : fallback;
}

float Element::get_positive_number(std::string_view key, float fallback) const {
  const float value = get_number(key, fallback);
  if (value > 0) return value;
  get_parameter(key).throw_error("\"{}\" must be positive, not {}", key, value);
}

int64_t Element::get_integer(std::string_view key, int64_t fallback, int64_t min_value,
                             int64_t max_value) const {
  const Element* found = find_parameter(key);
  if (found == nullptr) return fallback;
  const double value =
      parse_double(trim_whitespace(found->get_attribute("value"))).value_or(found->as_number());
  if (value == std::floor(value) && value >= double(min_value) && value <= double(max_value)) {
    return int64_t(value);
  }
  found->throw_error("\"{}\" must be an integer from {} to {}, not {}", key, min_value, max_value,
                     value);
}

bool Element::get_boolean(std::string_view key, bool fallback) const {
  return find_parameter(key) == nullptr ? fallback : get_choice(key, {"false", "true"}) == 1;
}

Vec3 Element::get_vector(std::string_view key, Vec3 fallback) const {
  const Element* found = find_parameter(key);
  return found != nullptr ? found->as_vector() : fallback;
}

Transform Element::get_transform(std::string_view key) const {
  Transform result;
  const Element* found = find_parameter(key);
  if (found == nullptr) return result;
  if (found->tag != "transform") found->throw_error("\"{}\" must be a <transform>", key);
  for (const Element& operation : found->children)
    result = read_transform_operation(operation) * result;
  if (!is_finite(abs(result.x) + abs(result.y) + abs(result.z) + abs(result.origin)))
    found->throw_error("transform \"{}\" is not finite", key);
  return result;
}

size_t Element::get_choice(std::string_view key,
                           std::initializer_list<std::string_view> names) const {
  const Element* found = find_parameter(key);
  if (found == nullptr) return 0;
  const std::string value = to_lowercase(trim_whitespace(found->get_attribute("value")));
  const auto* const match = std::ranges::find(names, value);
  if (match != names.end()) return match - names.begin();
  found->throw_error("\"{}\" is \"{}\"; use one of {}", key, value,
                     join_names(names, std::identity()));
}

void report_unread(const Element& parent, Warnings& warnings) {
  for (const Element& child : parent.children) {
    if (child.is_read) {
      report_unread(child, warnings);
    } else if (parent.tag != "scene" || child.find_attribute("id") == nullptr) {
      // An unreferenced top-level definition gets no warning.
      warnings.add(child.get_location(), fmt::format("{} in {} is not used", child.format_label(),
                                                     parent.format_label()));
    }
  }
}

}  // namespace tiletrace::mitsuba
