// Distributes launches round-robin to a device's streams, from the calling thread.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "host/device/device.h"

namespace tiletrace {

// The output of one launch, as in LaunchResult. A tile's sums or pixels start at its first_pixel.
struct TileResults {
  std::span<const Tile> tiles;
  std::span<const PixelSum> sums;
  uint32_t sample_count;
  std::span<const std::byte> pixels;
};

// The state that a series of launches shares. The callbacks run on the scheduler thread.
struct RenderJob {
  std::shared_ptr<const DeviceScene> scene;
  PathSettings path_settings;
  std::vector<CameraView> views;
  bool has_longer_paths = false;                       // see Launch
  std::function<void(const TileResults&)> on_results;  // called in submission order
  std::function<bool()> should_stop;                   // optional; polled before each launch
  std::shared_ptr<const PixelOutput> output;           // optional; see Launch and submit_tiles
};

struct SchedulerTotals {
  uint64_t path_count = 0;
  uint64_t ray_count = 0;
  uint64_t launch_count = 0;
  uint32_t max_tiles_per_launch = 0;
};

class TileScheduler {
 public:
  TileScheduler(Device& device, const LaunchSettings& settings);
  // Waits for the launches in flight, and discards their results.
  ~TileScheduler();
  TileScheduler(const TileScheduler&) = delete;
  TileScheduler& operator=(const TileScheduler&) = delete;

  Device& get_device() const { return device_; }
  const DeviceInfo& get_device_info() const { return device_.get_info(); }
  const LaunchSettings& get_settings() const { return settings_; }
  const SchedulerTotals& get_totals() const { return totals_; }

  // Grows the device's buffer pool if necessary. Returns the path capacity of a launch, which is
  // below the requested one if memory is insufficient. `stays_on_device` is true for
  // launches whose output has an array.
  uint32_t reserve(const LaunchSize& requested, bool stays_on_device = false);

  // Starts one launch, within the reserved size, on the next stream. `tiles` are sorted by view.
  void submit(std::shared_ptr<const RenderJob> job, std::vector<Tile> tiles, uint32_t sample_count);

  // Waits for the launches in flight, and delivers their results.
  void finish();

 private:
  struct ActiveLaunch {
    std::shared_ptr<const RenderJob> job;
    Launch launch;
  };

  void advance_stream(std::unique_ptr<ActiveLaunch> next);

  Device& device_;
  LaunchSettings settings_;
  std::vector<std::unique_ptr<ActiveLaunch>> streams_;
  uint32_t next_stream_ = 0;
  LaunchSize reserved_;
  uint32_t path_capacity_ = 0;
  SchedulerTotals totals_;
};

}  // namespace tiletrace
