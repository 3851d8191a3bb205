#include "host/render/launch_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/render/tiles.h"
#include "host/support/error.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace {
namespace {

constexpr uint64_t kMaxPixelsPerLaunch = 1 << 22;
// The pixel count of a full launch bounds the host's buffers. A launch that needs none may have
// this many times the pixels, which at low sample counts amortizes its fixed cost.
constexpr uint64_t kResidentPixelFactor = 4;

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }
uint64_t subtract_saturated(uint64_t a, uint64_t b) { return a - std::min(a, b); }

uint64_t get_max_tile_area(std::span<const Tile> tiles) {
  uint64_t area = 1;
  for (const Tile& tile : tiles) area = std::max(area, get_pixel_count(tile));
  return area;
}

LaunchSize reserve_launches(TileScheduler& scheduler, std::span<const Tile> tiles,
                            uint32_t sample_count, bool stays_on_device) {
  LaunchSize size = choose_launch_size(scheduler, tiles, sample_count, stays_on_device);
  size.path_count = scheduler.reserve(size, stays_on_device);
  // If the path capacity is insufficient, take fewer tiles before taking fewer samples.
  if (scheduler.get_settings().tiles_per_launch == 0) {
    size.pixel_count =
        std::min(size.pixel_count, size.path_count / std::min(sample_count, kMaxSamplesPerLaunch));
  }
  return size;
}

// Whether LaunchBuilder may divide the samples of a tile among launches of this size.
bool may_split_samples(const LaunchSize& size, std::span<const Tile> tiles, uint32_t sample_count) {
  const uint64_t pixel_count = std::max<uint64_t>(size.pixel_count, get_max_tile_area(tiles));
  return sample_count > kMaxSamplesPerLaunch || pixel_count * sample_count > size.path_count;
}

}  // namespace

// The number of samples of `tile` that still fit into the pending launch.
uint64_t LaunchBuilder::get_sample_capacity(const Tile& tile, uint32_t common_chunk_size) const {
  const uint64_t max_path_count =
      std::min(max_packed_path_count_, uint64_t{size_.pixel_count} * common_chunk_size);
  return std::min(
      subtract_saturated(max_path_count, pending_path_count_) / get_pixel_count(tile),
      subtract_saturated(uint64_t{size_.tile_count} * common_chunk_size, pending_sample_count_));
}

void LaunchBuilder::add_tile(Tile tile, uint32_t sample_count, uint32_t chunk_size) {
  while (sample_count > 0 && !is_stopped_) {
    const uint32_t common =
        chunk_size == chunk_size_ ? chunk_size : std::gcd(chunk_size_, chunk_size);
    const uint64_t capacity = get_sample_capacity(tile, common) / chunk_size * chunk_size;
    if (capacity == 0 && !pending_.empty()) {
      flush();
      continue;
    }
    const uint32_t added_count = std::clamp<uint64_t>(capacity, chunk_size, sample_count);
    pending_.emplace_back(tile, added_count);
    pending_path_count_ += get_pixel_count(tile) * added_count;
    pending_sample_count_ += added_count;
    chunk_size_ = common;
    tile.first_sample += added_count;
    sample_count -= added_count;
  }
}

void LaunchBuilder::flush() {
  if (pending_.empty()) return;
  std::vector<Tile> tiles;
  tiles.reserve(pending_sample_count_ / chunk_size_);
  for (auto [tile, sample_count] : pending_) {
    for (; sample_count > 0; sample_count -= chunk_size_, tile.first_sample += chunk_size_) {
      tiles.push_back(tile);
    }
  }
  const uint64_t pixel_count = pending_path_count_ / chunk_size_;
  const uint64_t max_range_size =
      std::clamp<uint64_t>(size_.path_count / pixel_count, 1, kMaxSamplesPerLaunch);
  uint32_t remaining_count = chunk_size_;
  for (uint64_t range_count = divide_up(remaining_count, max_range_size); range_count > 0;
       --range_count) {
    is_stopped_ = job_->should_stop && job_->should_stop();
    if (is_stopped_) break;
    const uint32_t range_size = divide_up(remaining_count, range_count);
    scheduler_.submit(job_, tiles, range_size);
    for (Tile& tile : tiles) tile.first_sample += range_size;
    remaining_count -= range_size;
  }
  pending_.clear();
  pending_path_count_ = pending_sample_count_ = chunk_size_ = 0;
}

LaunchSize choose_launch_size(const TileScheduler& scheduler, std::span<const Tile> tiles,
                              uint32_t sample_count, bool stays_on_device) {
  const DeviceInfo& device = scheduler.get_device_info();
  const LaunchSize& full = device.full_launch;
  const LaunchSettings& settings = scheduler.get_settings();
  uint64_t total_pixel_count = 0;
  for (const Tile& tile : tiles) total_pixel_count += get_pixel_count(tile);
  const uint64_t max_tile_area = get_max_tile_area(tiles);
  const uint64_t range_size = std::min(sample_count, kMaxSamplesPerLaunch);
  uint64_t tile_count = std::min<uint64_t>(tiles.size(), settings.tiles_per_launch);
  uint64_t pixel_count = std::min(tile_count * max_tile_area, total_pixel_count);
  if (settings.tiles_per_launch == 0) {
    const uint64_t target_path_count =
        std::clamp<uint64_t>(total_pixel_count * range_size / settings.stream_count,
                             device.min_path_count, full.path_count);
    const uint64_t max_target = full.pixel_count * (stays_on_device ? kResidentPixelFactor : 1);
    const uint64_t target = std::clamp<uint64_t>(target_path_count / range_size, 1, max_target);
    pixel_count = std::min(divide_up(target, max_tile_area) * max_tile_area, total_pixel_count);
    tile_count = std::min<uint64_t>(tiles.size(), full.tile_count);
  } else if (pixel_count > kMaxPixelsPerLaunch) {
    throw UsageError(fmt::format(
        "TILETRACE_TILES_PER_LAUNCH={} with TILETRACE_TILE_SIZE={} does not fit: a launch holds at "
        "most {} pixels",
        settings.tiles_per_launch, settings.tile_size, kMaxPixelsPerLaunch));
  }
  const uint64_t path_count =
      std::min(pixel_count * range_size, std::max<uint64_t>(full.path_count, pixel_count));
  return {static_cast<uint32_t>(path_count), static_cast<uint32_t>(pixel_count),
          static_cast<uint32_t>(tile_count)};
}

void submit_tiles(TileScheduler& scheduler, RenderJob job, std::span<const Tile> tiles,
                  uint32_t sample_count) {
  const bool stays_on_device = job.output && job.output->array != nullptr;
  LaunchSize size = reserve_launches(scheduler, tiles, sample_count, stays_on_device);
  if (job.output && may_split_samples(size, tiles, sample_count)) {
    job.output.reset();
    size = reserve_launches(scheduler, tiles, sample_count, false);
  }
  LaunchBuilder builder(scheduler, std::make_shared<const RenderJob>(std::move(job)), size);
  for (const Tile& tile : tiles) builder.add_tile(tile, sample_count, sample_count);
  builder.flush();
}

}  // namespace tiletrace
