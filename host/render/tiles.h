// Splits image regions into tiles.
#pragma once

#include <vector>

#include "renderer/integrator/film.h"

namespace tiletrace {

// A rectangle of pixels, measured from the image's top left corner.
struct Region {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t width = 0;
  uint32_t height = 0;

  bool operator==(const Region&) const = default;
};

// Of a Tile or a Region.
uint64_t get_pixel_count(const auto& rectangle) {
  return uint64_t{rectangle.width} * rectangle.height;
}

// In row-major order. The tiles take their view, first sample and seed from `prototype`.
inline void append_tiles(std::vector<Tile>& tiles, const Region& region, uint32_t tile_size,
                         Tile prototype) {
  for (uint32_t y = 0; y < region.height; y += tile_size) {
    for (uint32_t x = 0; x < region.width; x += tile_size) {
      prototype.x = region.x + x;
      prototype.y = region.y + y;
      prototype.width = min(tile_size, region.width - x);
      prototype.height = min(tile_size, region.height - y);
      tiles.push_back(prototype);
    }
  }
}

}  // namespace tiletrace
