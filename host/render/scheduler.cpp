#include "host/render/scheduler.h"

#include <algorithm>

namespace tiletrace {

TileScheduler::TileScheduler(Device& device, const LaunchSettings& settings)
    : device_(device), settings_(settings), streams_(settings.stream_count) {
  device_.configure(settings);
}

TileScheduler::~TileScheduler() {
  for (uint32_t stream = 0; stream < streams_.size(); ++stream) {
    try {
      if (streams_[stream]) device_.wait(stream);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The exception that is unwinding the stack already reports the failure.
    }
  }
}

uint32_t TileScheduler::reserve(const LaunchSize& requested, bool stays_on_device) {
  const uint32_t host_pixel_count = stays_on_device ? 0 : requested.pixel_count;
  const LaunchSize size{std::max(requested.path_count, reserved_.path_count),
                        std::max(requested.pixel_count, reserved_.pixel_count),
                        std::max(requested.tile_count, reserved_.tile_count),
                        std::max(host_pixel_count, reserved_.host_pixel_count)};
  if (size != reserved_) {
    finish();
    reserved_ = {};
    path_capacity_ = device_.reserve(size);
    reserved_ = size;
  }
  return std::min(requested.path_count, path_capacity_);
}

void TileScheduler::submit(std::shared_ptr<const RenderJob> job, std::vector<Tile> tiles,
                           uint32_t sample_count) {
  const uint32_t first_view = tiles.front().view;
  Launch launch{job->scene.get(),
                job->path_settings,
                {job->views.begin() + first_view, job->views.begin() + tiles.back().view + 1},
                std::move(tiles),
                0,
                sample_count,
                job->has_longer_paths,
                job->output.get(),
                first_view};
  for (Tile& tile : launch.tiles) {
    tile.view -= first_view;
    tile.first_pixel = launch.pixel_count;
    launch.pixel_count += tile.width * tile.height;
  }
  advance_stream(std::make_unique<ActiveLaunch>(ActiveLaunch{std::move(job), std::move(launch)}));
}

// Refills the stream before delivering its results, so that the device never waits for the host.
void TileScheduler::advance_stream(std::unique_ptr<ActiveLaunch> next) {
  const uint32_t stream = next_stream_;
  next_stream_ = (stream + 1) % streams_.size();
  const std::unique_ptr<ActiveLaunch> previous = std::move(streams_[stream]);
  const LaunchResult result = previous ? device_.wait(stream) : LaunchResult{};
  if (next) {
    device_.launch(stream, next->launch);
    streams_[stream] = std::move(next);
  }
  if (!previous) return;

  Launch& launch = previous->launch;
  totals_.path_count += uint64_t{launch.pixel_count} * launch.sample_count;
  totals_.ray_count += result.ray_count;
  totals_.launch_count += 1;
  totals_.max_tiles_per_launch =
      std::max<uint32_t>(totals_.max_tiles_per_launch, launch.tiles.size());
  for (Tile& tile : launch.tiles) tile.view += launch.first_view;
  previous->job->on_results({launch.tiles, result.sums, launch.sample_count, result.pixels});
}

void TileScheduler::finish() {
  for (size_t i = 0; i < streams_.size(); ++i) advance_stream(nullptr);
}

}  // namespace tiletrace
