// UDIM textures: tile 1001 + column + 10 * row covers the unit square of UV space at (column, row).
#pragma once

#include <span>

#include "host/image/image.h"
#include "host/support/error.h"
#include "renderer/scene/texture.h"

namespace tiletrace {

constexpr uint32_t kUdimColumnCount = 10;
constexpr uint32_t kUdimTileCount = 100;

// The file name of tile 1001 + `index`. Empty if `pattern` has neither <UDIM> nor <UVTILE>.
std::string make_udim_file_name(std::string_view pattern, uint32_t index);

struct UdimTile {
  uint32_t index = 0;  // from 0
  Bitmap bitmap;
};

// The rectangle of tiles that an atlas covers.
struct UdimRange {
  uint32_t first_column = 0;
  uint32_t first_row = 0;
  uint32_t column_count = 1;
  uint32_t row_count = 1;
};

UdimRange get_udim_range(std::span<const UdimTile> tiles);

// One image of all tiles, each resampled to the largest tile's size, or to the largest size that
// the limit on an image's dimensions permits. Missing tiles are white.
Bitmap make_udim_atlas(std::span<const UdimTile> tiles, const Location& location);

// Appends the mapping from UV space to the atlas to the texture's transform.
void map_to_udim_atlas(const UdimRange& range, Texture& texture);

}  // namespace tiletrace
