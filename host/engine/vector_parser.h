// Parses points and vectors, for options and for the tables of config files. Throws UsageError.
#pragma once

#include "host/scene/file_point.h"
#include "host/support/text.h"
#include "host/support/value_parser.h"

namespace tiletrace {

constexpr float kMaxLength = 1e14F;

inline FilePoint parse_point(std::string_view text) {
  const std::vector<std::string_view> parts = split_list(text);
  if (parts.size() != 3) throw_invalid_value("three comma-separated numbers", text);
  FilePoint point{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const float rounded = parse_number(parts[axis], -kMaxLength, kMaxLength);
    point[axis] = parse_double(parts[axis]).value_or(rounded);
  }
  return point;
}

inline Vec3 parse_vector(std::string_view text) {
  return convert_to_scene_space(parse_point(text), splat(0));
}

}  // namespace tiletrace
