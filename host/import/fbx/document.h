// The objects of an FBX file, with their properties and connections.
#pragma once

#include <unordered_map>

#include "host/import/fbx/records.h"
#include "renderer/math/vector.h"

namespace tiletrace::fbx {

class PropertyTable {
 public:
  PropertyTable() = default;
  // `owner` has a Properties70 child. `defaults`, which may be null, supplies missing properties.
  PropertyTable(const Record& owner, const PropertyTable* defaults);

  // A missing property, or one that is not finite in single precision, gives `fallback`.
  double get_number(std::string_view name, double fallback = 0) const;
  float get_float(std::string_view name, float fallback = 0) const {
    return static_cast<float>(get_number(name, fallback));
  }
  Vec3 get_vector(std::string_view name, Vec3 fallback = {0, 0, 0}) const;
  // An enumerator below `count`; any other value gives 0.
  size_t get_choice(std::string_view name, size_t count) const;

 private:
  const Record* find_property(std::string_view name) const;

  std::unordered_map<std::string_view, const Record*> records_;
  const PropertyTable* defaults_ = nullptr;
};

struct Object;

// The source of a connection, and the destination's property that it drives, if any.
struct Connection {
  const Object* source;
  std::string_view property;
};

struct Object {
  const Record* record = nullptr;
  std::string_view type;     // such as "Deformer"
  std::string_view subtype;  // such as "Skin"
  std::string_view name;
  PropertyTable properties;
  std::vector<Connection> inputs;  // in the file's order

  // The sources that drive no property. An empty `source_subtype` matches any.
  std::vector<const Object*> find_sources(std::string_view source_type,
                                          std::string_view source_subtype = {}) const;
};

// Refers to the bytes of the file.
class Document {
 public:
  Document(std::string_view bytes, const std::filesystem::path& path);
  Document(const Document&) = delete;

  const std::filesystem::path& get_path() const { return path_; }
  const PropertyTable& get_settings() const { return settings_; }
  const Object& get_root() const { return objects_.at(0); }
  // In the file's order.
  std::vector<const Object*> find_objects(std::string_view type) const;

  std::vector<double> read_array(const Object& object, std::string_view name) const {
    return fbx::read_array(object.record->find_child(name), path_);
  }

 private:
  const std::filesystem::path& path_;
  Record root_;
  PropertyTable settings_;
  std::unordered_map<std::string_view, PropertyTable> templates_;  // by object type
  std::unordered_map<int64_t, Object> objects_;
};

}  // namespace tiletrace::fbx
