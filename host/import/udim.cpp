#include "host/import/udim.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

// Copies the nearest texels of `tile` to a rectangle of `atlas`.
void copy_tile(const Bitmap& tile, size_t left, size_t top, size_t width, size_t height,
               Bitmap& atlas) {
  for_each_index(height, 64, [&](size_t y) {
    const size_t source_row = (2 * y + 1) * tile.height / (2 * height);
    for (size_t x = 0; x < width; ++x) {
      const size_t source = source_row * tile.width + (2 * x + 1) * tile.width / (2 * width);
      const size_t target = (top + y) * atlas.width + left + x;
      if (atlas.bytes.empty()) {
        atlas.floats[target] = tile.get_texel(source);
      } else {
        std::memcpy(&atlas.bytes[4 * target], &tile.bytes[4 * source], 4);
      }
    }
  });
}

}  // namespace

std::string make_udim_file_name(std::string_view pattern, uint32_t index) {
  if (pattern.find('<') == std::string_view::npos) return {};
  const std::string lowercase = to_lowercase(pattern);
  const std::pair<std::string_view, std::string> replacements[] = {
      {"<udim>", std::to_string(1001 + index)},
      {"<uvtile>",
       fmt::format("u{}_v{}", index % kUdimColumnCount + 1, index / kUdimColumnCount + 1)}};
  for (const auto& [token, text] : replacements) {
    if (const size_t offset = lowercase.rfind(token); offset != std::string::npos)
      return std::string(pattern).replace(offset, token.size(), text);
  }
  return {};
}

UdimRange get_udim_range(std::span<const UdimTile> tiles) {
  const auto get_column = [](const UdimTile& tile) { return tile.index % kUdimColumnCount; };
  const auto get_row = [](const UdimTile& tile) { return tile.index / kUdimColumnCount; };
  const auto [left, right] = std::ranges::minmax_element(tiles, {}, get_column);
  const auto [bottom, top] = std::ranges::minmax_element(tiles, {}, get_row);
  return {get_column(*left), get_row(*bottom), get_column(*right) - get_column(*left) + 1,
          get_row(*top) - get_row(*bottom) + 1};
}

Bitmap make_udim_atlas(std::span<const UdimTile> tiles, const Location& location) {
  const UdimRange range = get_udim_range(tiles);
  uint32_t width = 1;
  uint32_t height = 1;
  bool has_floats = false;
  Bitmap atlas{.is_linear = tiles.front().bitmap.is_linear};
  for (const auto& [index, bitmap] : tiles) {
    width =
        std::max(width, std::min(bitmap.width, limits::kMaxImageDimension / range.column_count));
    height =
        std::max(height, std::min(bitmap.height, limits::kMaxImageDimension / range.row_count));
    has_floats |= bitmap.bytes.empty();
    atlas.has_alpha |= bitmap.has_alpha;
  }
  atlas.width = width * range.column_count;
  atlas.height = height * range.row_count;
  const size_t texel_count = size_t{atlas.width} * atlas.height;
  check_allocation_size("the size of the UDIM atlas", texel_count * (has_floats ? sizeof(Vec4) : 4),
                        limits::kMaxDecompressedBytes, location);
  if (has_floats) {
    atlas.floats.assign(texel_count, {1, 1, 1, 1});
  } else {
    atlas.bytes.assign(4 * texel_count, 255);
  }
  const uint32_t last_row = range.first_row + range.row_count - 1;
  for (const auto& [index, bitmap] : tiles) {
    copy_tile(bitmap, (index % kUdimColumnCount - range.first_column) * width,
              (last_row - index / kUdimColumnCount) * height, width, height, atlas);
  }
  return atlas;
}

void map_to_udim_atlas(const UdimRange& range, Texture& texture) {
  const auto scale_to_atlas = [&range](Vec2 uv) {
    return Vec2{uv.x / static_cast<float>(range.column_count),
                uv.y / static_cast<float>(range.row_count)};
  };
  // The scene's v increases downward, so the top edge of row r is at v = -r.
  const Vec2 top_left{static_cast<float>(range.first_column),
                      1 - static_cast<float>(range.first_row + range.row_count)};
  texture.u_axis = scale_to_atlas(texture.u_axis);
  texture.v_axis = scale_to_atlas(texture.v_axis);
  texture.offset = scale_to_atlas(texture.offset - top_left);
  texture.wrap_u = texture.wrap_v = Wrap::Clamp;
}

}  // namespace tiletrace
