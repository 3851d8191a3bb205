#include "host/render/iteration.h"

#include <algorithm>
#include <numeric>

#include "host/render/launch_builder.h"

namespace tiletrace {
namespace {

// By the number of samples that they need, in descending order.
using TileGroups = std::map<uint32_t, std::vector<Tile>, std::greater<>>;

// Its Region arguments are measured in blocks.
class TileSplitter {
 public:
  explicit TileSplitter(const Iteration& iteration) : iteration_(iteration) {}

  // Adds the area as one tile if its blocks need the same samples, or else as runs along its rows.
  void split_area(const Region& area, TileGroups& groups) const {
    if (is_uniform(area)) return add_tile(area, groups);
    for (uint32_t y = area.y; y < area.y + area.height; ++y) {
      for (uint32_t x = area.x, end = x + area.width; x < end;) {
        const uint32_t length = get_run_length(get_index(x, y), get_index(x, y), end - x);
        add_tile({x, y, length, 1}, groups);
        x += length;
      }
    }
  }

 private:
  size_t get_index(uint32_t x, uint32_t y) const {
    return size_t{y} * count_blocks(iteration_.region.width) + x;
  }

  // The number of blocks from `first` on that need the same sample range as block `reference`.
  uint32_t get_run_length(size_t reference, size_t first, uint32_t max_length) const {
    const SampleCounts& begin = iteration_.old_counts;
    const SampleCounts& end = iteration_.new_counts;
    const bool is_empty = begin[reference] == end[reference];
    const auto is_equal = [&](size_t i) {
      return is_empty ? begin[i] == end[i]
                      : begin[i] == begin[reference] && end[i] == end[reference];
    };
    uint32_t length = 0;
    while (length < max_length && is_equal(first + length)) ++length;
    return length;
  }

  bool is_uniform(const Region& area) const {
    const size_t first = get_index(area.x, area.y);
    for (uint32_t y = area.y; y < area.y + area.height; ++y) {
      if (get_run_length(first, get_index(area.x, y), area.width) < area.width) return false;
    }
    return true;
  }

  void add_tile(const Region& area, TileGroups& groups) const {
    const size_t first = get_index(area.x, area.y);
    const uint32_t sample_count = iteration_.new_counts[first] - iteration_.old_counts[first];
    if (sample_count == 0) return;
    const Region& region = iteration_.region;
    Tile tile = iteration_.prototype;
    tile.x = region.x + area.x * kBlockSize;
    tile.y = region.y + area.y * kBlockSize;
    tile.width = min(area.width * kBlockSize, region.width - area.x * kBlockSize);
    tile.height = min(area.height * kBlockSize, region.height - area.y * kBlockSize);
    tile.first_sample += iteration_.old_counts[first];
    groups[sample_count].push_back(tile);
  }

  const Iteration& iteration_;
};

// `max_chunk_size` is a power of two.
void add_group(LaunchBuilder& builder, const std::vector<Tile>& tiles, uint32_t sample_count,
               uint32_t max_chunk_size) {
  // Small chunks mean many sums to copy and add, so a count with a small divisor takes two passes.
  constexpr uint32_t kMinChunkSize = 32;
  const bool is_divisible = sample_count % min(max_chunk_size, kMinChunkSize) == 0;
  const uint32_t remainder = is_divisible ? 0 : sample_count % max_chunk_size;
  const uint32_t main_count = sample_count - remainder;
  const uint32_t chunk_size = std::gcd(main_count, max_chunk_size);
  for (const Tile& tile : tiles) builder.add_tile(tile, main_count, chunk_size);
  if (main_count > 0 && remainder > 0) builder.flush();  // a tile's repetitions must be adjacent
  for (Tile tile : tiles) {
    tile.first_sample += main_count;
    builder.add_tile(tile, remainder, remainder);
  }
}

// Equal launches, and at least two if they are large enough, so that one hides the other's tail.
uint64_t get_paths_per_launch(uint64_t path_count, const DeviceInfo& device) {
  const uint64_t launch_count =
      std::max<uint64_t>(2, 1 + path_count / device.full_launch.path_count);
  const uint64_t mean = path_count / launch_count;
  return std::clamp<uint64_t>(mean + mean / 16, device.min_path_count,
                              device.full_launch.path_count);
}

}  // namespace

// The last bounces take as long with few paths as with many, so all groups share launches.
void submit_iteration(TileScheduler& scheduler, std::shared_ptr<const RenderJob> job,
                      const LaunchSize& size, const Iteration& iteration) {
  const Region blocks{0, 0, count_blocks(iteration.region.width),
                      count_blocks(iteration.region.height)};
  std::vector<Tile> areas;
  append_tiles(areas, blocks, count_blocks(scheduler.get_settings().tile_size), {});
  TileGroups groups;
  for (const Tile& area : areas) {
    TileSplitter(iteration).split_area({area.x, area.y, area.width, area.height}, groups);
  }

  uint64_t path_count = 0;
  uint64_t max_tile_area = 1;
  for (const auto& [sample_count, tiles] : groups) {
    for (const Tile& tile : tiles) {
      path_count += get_pixel_count(tile) * sample_count;
      max_tile_area = std::max(max_tile_area, get_pixel_count(tile));
    }
  }
  const DeviceInfo& device = scheduler.get_device_info();
  LaunchBuilder builder(
      scheduler, std::move(job), size,
      std::min<uint64_t>(get_paths_per_launch(path_count, device), size.path_count));
  const uint32_t max_chunk_size = std::bit_floor(std::clamp<uint64_t>(
      device.full_launch.path_count / 8 / max_tile_area, 1, kMaxSamplesPerLaunch));
  for (const auto& [sample_count, tiles] : groups)
    add_group(builder, tiles, sample_count, max_chunk_size);
  builder.flush();
}

}  // namespace tiletrace
