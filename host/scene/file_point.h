// A position in the scene file's coordinate system, which may need double precision.
#pragma once

#include <array>

#include "renderer/math/vector.h"

namespace tiletrace {

using FilePoint = std::array<double, 3>;

// `origin` is Scene::origin.
inline Vec3 convert_to_scene_space(const FilePoint& point, Vec3 origin) {
  const auto get_coordinate = [&](int axis) {
    return static_cast<float>(point[axis] - origin[axis]);
  };
  return {get_coordinate(0), get_coordinate(1), get_coordinate(2)};
}

}  // namespace tiletrace
