#include "host/render/film.h"

#include <tbb/task_arena.h>

#include "host/image/compare.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// Between the means of two ranges of a pixel's samples, in the metric of compare_images.
float get_squared_difference(const PixelSum& earlier, const PixelSum& later, float error_epsilon) {
  const Vec4 a = resolve_pixel(earlier);
  const Vec4 b = resolve_pixel(later);
  const float weight = static_cast<float>(later.sample_count) /
                       static_cast<float>(earlier.sample_count + later.sample_count);
  const Vec3 difference = xyz(b) - xyz(a);
  const Vec3 mean = xyz(a) + difference * weight;
  const Vec3 relative = difference * difference / (mean * mean + splat(error_epsilon));
  return (relative.x + relative.y + relative.z + square(b.w - a.w)) / 3;
}

// The expected squared difference between the means of n and m samples is variance * (1/n + 1/m).
// Longer ranges get more weight: they include more rare paths, and Sobol points improve with count.
void update_variance(FilmBlock& block, uint32_t sample_count, float squared_difference) {
  const auto n = static_cast<float>(block.sample_count);
  const auto m = static_cast<float>(sample_count - block.sample_count);
  block.sample_count = sample_count;
  if (n == 0) return;
  const float weight = n * m / (n + m);
  block.variance_weight += weight;
  block.variance += (squared_difference * weight - block.variance) * weight / block.variance_weight;
}

}  // namespace

Film Film::make_progressive(const Region& region, float exposure) {
  Film film;
  film.region = region;
  film.sums.resize(get_pixel_count(region));
  film.blocks.resize(size_t{count_blocks(region.width)} * count_blocks(region.height));
  film.error_epsilon_ =
      max(static_cast<float>(kRelativeErrorEpsilon) * exp2f(-2 * exposure), 1e-30F);
  return film;
}

void Film::resolve_tile(const Tile& tile, std::span<const PixelSum> added, PixelSum* partial_sums) {
  for (uint32_t y = 0, i = 0; y < tile.height; ++y) {
    Vec4* row = &image_.at(tile.x - region.x, tile.y - region.y + y);
    for (uint32_t x = 0; x < tile.width; ++x, ++i) {
      const PixelSum& sum = added[tile.first_pixel + i];
      row[x] =
          resolve_pixel(partial_sums == nullptr ? sum : (partial_sums[i] = partial_sums[i] + sum));
    }
  }
}

void Film::accumulate_block(std::span<const Tile> repetitions, std::span<const PixelSum> added,
                            uint32_t first_x, uint32_t first_y) {
  const Tile& tile = repetitions[0];
  const uint32_t left = tile.x - region.x;
  const uint32_t top = tile.y - region.y;
  float squared_difference = 0;
  float pixel_count = 0;
  uint32_t sample_count = 0;
  for (uint32_t y = first_y; y < min(first_y + kBlockSize, tile.height); ++y) {
    for (uint32_t x = first_x; x < min(first_x + kBlockSize, tile.width); ++x, ++pixel_count) {
      PixelSum total{};
      for (const Tile& copy : repetitions)
        total = total + added[copy.first_pixel + y * tile.width + x];
      PixelSum& sum = sums[size_t{top + y} * region.width + left + x];
      squared_difference += get_squared_difference(sum, total, error_epsilon_);
      sum = sum + total;
      sample_count = sum.sample_count;
    }
  }
  const size_t row_start = size_t{(top + first_y) / kBlockSize} * count_blocks(region.width);
  update_variance(blocks[row_start + (left + first_x) / kBlockSize], sample_count,
                  squared_difference / pixel_count);
}

// Takes the first of `tiles` and its repetitions.
void Film::accumulate_tile(std::span<const Tile> tiles, std::span<const PixelSum> added) {
  size_t count = 1;
  while (count < tiles.size() && tiles[count].x == tiles[0].x && tiles[count].y == tiles[0].y)
    ++count;
  for (uint32_t y = 0; y < tiles[0].height; y += kBlockSize) {
    for (uint32_t x = 0; x < tiles[0].width; x += kBlockSize) {
      accumulate_block(tiles.first(count), added, x, y);
    }
  }
}

void Film::add_results(const TileResults& results) {
  const std::span<const Tile> tiles = results.tiles;
  const bool is_partial = results.sample_count < final_sample_count_;
  std::vector<PixelSum*> partial_sums(is_partial ? tiles.size() : 0);
  for (size_t i = 0; i < partial_sums.size(); ++i) {
    std::vector<PixelSum>& tile_sums = partial_sums_[{tiles[i].x, tiles[i].y}];
    tile_sums.resize(get_pixel_count(tiles[i]));
    partial_sums[i] = tile_sums.data();
  }
  const auto add_tile = [&](size_t i) {
    if (!is_progressive()) {
      resolve_tile(tiles[i], results.sums, is_partial ? partial_sums[i] : nullptr);
    } else if (i == 0 || tiles[i - 1].x != tiles[i].x || tiles[i - 1].y != tiles[i].y) {
      accumulate_tile(tiles.subspan(i), results.sums);
    }
  };
  // Only large launches amortize waking other threads. Isolation keeps this thread from stealing
  // unrelated tasks while the device waits for it.
  const size_t grain_size = is_progressive() ? 1 + tiles.size() * 16384 / results.sums.size()
                                             : (results.sums.size() > 100'000 ? 2 : tiles.size());
  tbb::this_task_arena::isolate([&] { for_each_index(tiles.size(), grain_size, add_tile); });

  for (const Tile& tile : tiles) path_count_ += get_pixel_count(tile) * results.sample_count;
  std::erase_if(partial_sums_, [this](const auto& entry) {
    return entry.second.front().sample_count == final_sample_count_;
  });
}

Image Film::resolve_image() {
  if (!is_progressive()) return std::move(image_);
  Image image(region.width, region.height);
  for_each_index(sums.size(), 65536, [&](size_t i) { image.pixels[i] = resolve_pixel(sums[i]); });
  return image;
}

double Film::get_mean_sample_count() const {
  uint64_t total = is_progressive() ? 0 : path_count_;
  for (const PixelSum& sum : sums) total += sum.sample_count;
  return static_cast<double>(total) / static_cast<double>(get_pixel_count(region));
}

}  // namespace tiletrace
