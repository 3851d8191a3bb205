// Packs tiles into launches, and submits them to the scheduler.
#pragma once

#include "host/render/scheduler.h"

namespace tiletrace {

// All tiles of a launch take the same number of samples: the greatest common divisor of their chunk
// sizes. A tile that needs more appears several times in a row, with consecutive sample ranges.
class LaunchBuilder {
 public:
  // `size` must have been reserved. A launch is packed up to `max_packed_path_count` paths, and is
  // then split into sample ranges of at most size.path_count paths.
  LaunchBuilder(TileScheduler& scheduler, std::shared_ptr<const RenderJob> job,
                const LaunchSize& size, uint64_t max_packed_path_count = UINT64_MAX)
      : scheduler_(scheduler),
        job_(std::move(job)),
        size_(size),
        max_packed_path_count_(max_packed_path_count) {}

  // `sample_count` is a multiple of `chunk_size`, and is divided among launches only at multiples.
  void add_tile(Tile tile, uint32_t sample_count, uint32_t chunk_size);
  // Submits the pending tiles.
  void flush();

 private:
  uint64_t get_sample_capacity(const Tile& tile, uint32_t common_chunk_size) const;

  TileScheduler& scheduler_;
  std::shared_ptr<const RenderJob> job_;
  LaunchSize size_;
  uint64_t max_packed_path_count_;
  std::vector<std::pair<Tile, uint32_t>> pending_;  // with their sample counts
  uint64_t pending_path_count_ = 0;
  uint64_t pending_sample_count_ = 0;  // summed over the tiles
  uint32_t chunk_size_ = 0;
  bool is_stopped_ = false;
};

// The size of the launches that render `sample_count` samples in each of `tiles`. They are about
// equal, and each stream gets one if there is enough work. Throws UsageError if the launch settings
// ask for too many pixels. `stays_on_device` is as in TileScheduler::reserve.
LaunchSize choose_launch_size(const TileScheduler& scheduler, std::span<const Tile> tiles,
                              uint32_t sample_count, bool stays_on_device = false);

// Renders `sample_count` samples in each tile. Returns once the last launch has been submitted, so
// that the next job follows without a gap. If a tile's samples need several launches, the job's
// output is ignored, and its callback receives sums.
void submit_tiles(TileScheduler& scheduler, RenderJob job, std::span<const Tile> tiles,
                  uint32_t sample_count);

}  // namespace tiletrace
