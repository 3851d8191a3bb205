// The parts of a Scene that were edited since it was last built.
#pragma once

#include <cstdint>
#include <set>

namespace tiletrace {

struct SceneChanges {
  bool static_geometry = false;
  bool dynamic_instances = false;  // their transforms, visibility, shapes or number
  bool materials = false;
  bool textures = false;
  bool punctual_lights = false;
  bool environment = false;
  // Indices of shapes that only dynamic instances use.
  std::set<uint32_t> replaced_shapes;
  std::set<uint32_t> deformed_shapes;  // with the same triangles, and other vertices

  bool operator==(const SceneChanges&) const = default;
};

}  // namespace tiletrace
