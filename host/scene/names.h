// Unique names for the nodes and materials of a scene.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "host/scene/scene.h"

namespace tiletrace {

// A set of names that resolves collisions with a numeric suffix: "wheel", "wheel.001".
class UniqueNames {
 public:
  void reserve_capacity(size_t name_count) { last_suffixes_.reserve(name_count); }
  // Adds and returns `name`, escaped by escape_text and with a suffix if it is already in the set.
  std::string add_name(std::string_view name);
  // Adds exactly `name`. Returns false if it is already in the set.
  bool try_add_name(const std::string& name);
  // Appends the next unused suffix to `name`, which must be in the set. Does not add the result.
  void append_suffix(std::string& name);

 private:
  std::unordered_map<std::string, uint32_t> last_suffixes_;
};

// Marks a name that an importer derived, such as a file's stem. In a collision, complete_names
// prefers a name that the file specifies.
std::string make_fallback_name(std::string_view name);

// Returns the index of the new node.
uint32_t add_node(Scene& scene, Node node);

// Gives every instance and world-space sphere a node, and every node and material a name that is
// unique, not empty and escaped by escape_text. Of equal names, the first gets no suffix. Takes
// linear time.
void complete_names(Scene& scene);

}  // namespace tiletrace
