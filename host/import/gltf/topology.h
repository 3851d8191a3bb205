// A primitive's mode, which groups its indices. The decoder treats a line as the triangle (a, b, b)
// and a point as (a, a, a), and converts those to capsules last.
#pragma once

#include <algorithm>
#include <array>

#include "host/import/gltf/json.h"

namespace tiletrace::gltf {

// The values of primitive.mode.
enum class Mode : uint8_t {
  Points,
  Lines,
  LineLoop,
  LineStrip,
  Triangles,
  TriangleStrip,
  TriangleFan
};

inline Mode read_mode(const Json& primitive) {
  const uint64_t mode = primitive["mode"].get_integer(static_cast<uint64_t>(Mode::Triangles));
  if (mode > static_cast<uint64_t>(Mode::TriangleFan))
    primitive["mode"].throw_invalid_value("0 to 6");
  return static_cast<Mode>(mode);
}

inline uint64_t get_triangle_count(Mode mode, uint64_t index_count) {
  switch (mode) {
    case Mode::Points: return index_count;
    case Mode::Lines: return index_count / 2;
    case Mode::LineLoop: return index_count > 1 ? index_count : 0;
    case Mode::LineStrip: return std::max<uint64_t>(index_count, 1) - 1;
    case Mode::Triangles: return index_count / 3;
    default: return std::max<uint64_t>(index_count, 2) - 2;
  }
}

// The positions of triangle i's corners in the index list.
inline std::array<uint32_t, 3> get_triangle_corners(Mode mode, uint32_t i, uint32_t index_count) {
  switch (mode) {
    case Mode::Points: return {i, i, i};
    case Mode::Lines: return {2 * i, 2 * i + 1, 2 * i + 1};
    case Mode::LineLoop:
    case Mode::LineStrip: return {i, (i + 1) % index_count, (i + 1) % index_count};
    case Mode::Triangles: return {3 * i, 3 * i + 1, 3 * i + 2};
    case Mode::TriangleStrip: return {i, i + 1 + i % 2, i + 2 - i % 2};
    default: return {i + 1, i + 2, 0};
  }
}

}  // namespace tiletrace::gltf
