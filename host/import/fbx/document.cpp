#include "host/import/fbx/document.h"

#include <cmath>
#include <limits>

namespace tiletrace::fbx {
namespace {

// A property's values follow its name, type, subtype and flags.
constexpr size_t kFirstValueIndex = 4;

double get_component(const Record* property, size_t component, double fallback) {
  if (property == nullptr || property->values.size() <= kFirstValueIndex + component)
    return fallback;
  const double number = property->values[kFirstValueIndex + component].number;
  return std::abs(number) <= std::numeric_limits<float>::max() ? number : fallback;
}

// Binary files store "Name\0\1Class", and ASCII files "Class::Name".
std::string_view remove_class_name(std::string_view text) {
  if (const size_t end = text.find('\0'); end != std::string_view::npos) return text.substr(0, end);
  const size_t separator = text.find("::");
  return separator == std::string_view::npos ? text : text.substr(separator + 2);
}

}  // namespace

PropertyTable::PropertyTable(const Record& owner, const PropertyTable* defaults)
    : defaults_(defaults) {
  for (const Record& property : owner.find_child("Properties70").children)
    records_.emplace(property.get_value(0).bytes, &property);
}

const Record* PropertyTable::find_property(std::string_view name) const {
  if (const auto found = records_.find(name); found != records_.end()) return found->second;
  return defaults_ == nullptr ? nullptr : defaults_->find_property(name);
}

double PropertyTable::get_number(std::string_view name, double fallback) const {
  return get_component(find_property(name), 0, fallback);
}

Vec3 PropertyTable::get_vector(std::string_view name, Vec3 fallback) const {
  const Record* property = find_property(name);
  const auto get_axis = [&](int axis) {
    return static_cast<float>(get_component(property, axis, fallback[axis]));
  };
  return {get_axis(0), get_axis(1), get_axis(2)};
}

size_t PropertyTable::get_choice(std::string_view name, size_t count) const {
  const double value = get_number(name);
  return value >= 0 && value < static_cast<double>(count) ? static_cast<size_t>(value) : 0;
}

std::vector<const Object*> Object::find_sources(std::string_view source_type,
                                                std::string_view source_subtype) const {
  std::vector<const Object*> sources;
  for (const auto& [source, property] : inputs) {
    if (property.empty() && source->type == source_type &&
        (source_subtype.empty() || source->subtype == source_subtype)) {
      sources.push_back(source);
    }
  }
  return sources;
}

Document::Document(std::string_view bytes, const std::filesystem::path& path)
    : path_(path),
      root_(parse_records(bytes, path)),
      settings_(root_.find_child("GlobalSettings"), nullptr) {
  for (const Record& definition : root_.find_child("Definitions").children)
    templates_[definition.get_value(0).bytes] = {definition.find_child("PropertyTemplate"),
                                                 nullptr};
  for (const Record& record : root_.find_child("Objects").children) {
    objects_[record.get_value(0).integer] = {&record,
                                             record.name,
                                             record.get_value(2).bytes,
                                             remove_class_name(record.get_value(1).bytes),
                                             {record, &templates_[record.name]}};
  }
  objects_[0] = {&root_};
  for (const Record& connection : root_.find_child("Connections").children) {
    const auto source = objects_.find(connection.get_value(1).integer);
    const auto destination = objects_.find(connection.get_value(2).integer);
    if (source == objects_.end() || destination == objects_.end()) continue;
    if (connection.get_value(0).bytes == "PP") continue;  // connects two properties
    destination->second.inputs.push_back({&source->second, connection.get_value(3).bytes});
  }
}

std::vector<const Object*> Document::find_objects(std::string_view type) const {
  std::vector<const Object*> objects;
  for (const Record& record : root_.find_child("Objects").children) {
    const Object& object = objects_.at(record.get_value(0).integer);
    if (object.type == type && object.record == &record) objects.push_back(&object);
  }
  return objects;
}

}  // namespace tiletrace::fbx
