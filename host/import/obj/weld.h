// Finds the distinct corners of triangles, in parallel.
#pragma once

#include "host/import/mesh/triangulate.h"

namespace tiletrace::obj {

// Indices from 0; kInvalidIndex where a corner has no UV or normal.
struct Corner {
  uint32_t position, uv, normal;
  bool operator==(const Corner&) const = default;
};

struct WeldResult {
  std::vector<uint32_t> vertices;  // where each distinct corner first appears, in that order
  std::vector<TriangleIndices> triangles;  // indices into `vertices`
};

// Takes three corners for each triangle.
WeldResult weld_corners(std::span<const Corner> corners);

}  // namespace tiletrace::obj
