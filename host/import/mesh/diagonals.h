// Tracks the edges that triangulation adds inside polygons, which a wireframe omits.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "host/import/mesh/triangulate.h"
#include "host/scene/scene.h"

namespace tiletrace {

// `corners` index a polygon's corners. Bit i is set if the edge opposite corners[i] is a diagonal.
inline uint8_t get_diagonal_mask(const TriangleIndices& corners, size_t corner_count) {
  uint8_t mask = 0;
  for (uint32_t i = 0; corner_count > 3 && i < 3; ++i) {
    const auto [low, high] = std::minmax(corners[(i + 1) % 3], corners[(i + 2) % 3]);
    if (high - low != 1 && high - low != corner_count - 1) mask |= 1U << i;
  }
  return mask;
}

// Fills Mesh::diagonals from the mask of each triangle.
inline void store_diagonals(std::span<const uint8_t> masks, Mesh& mesh) {
  for (size_t triangle = 0; triangle < masks.size(); ++triangle) {
    const TriangleIndices& vertices = mesh.triangles[triangle];
    for (uint32_t i = 0; masks[triangle] != 0 && i < 3; ++i) {
      const auto [low, high] = std::minmax(vertices[(i + 1) % 3], vertices[(i + 2) % 3]);
      if ((masks[triangle] >> i & 1) != 0) mesh.diagonals.push_back({low, high});
    }
  }
}

}  // namespace tiletrace
