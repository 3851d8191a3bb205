#include <gtest/gtest.h>

#include <map>

#include "host/render/iteration.h"
#include "host/render/launch_builder.h"
#include "host/support/error.h"

namespace tiletrace {
namespace {

// Renders nothing, and records its calls.
class RecordingDevice : public Device {
 public:
  const DeviceInfo& get_info() const override { return info_; }
  PoolStats get_pool_stats() const override { return {}; }
  std::shared_ptr<DeviceScene> upload(std::shared_ptr<const SceneData>) override { return {}; }
  void configure(const LaunchSettings&) override {}
  std::vector<KernelReport> load_kernels(const DeviceScene&) override { return {}; }
  void update(DeviceScene&, const SceneData&, const ChangedMemory&) override {}
  Bvh build_bvh(std::span<const Primitive>) override { return {}; }
  void trace_passes(const DeviceScene&, const PassView&, PassPixel*) override {}
  void trace_pass_arrays(const DeviceScene&, std::span<const PassView>,
                         std::span<const PassArray>) override {}
  std::shared_ptr<ResultBuffer> allocate_result(size_t) override { return {}; }
  void convolve(const Convolution&) override {}

  uint32_t reserve(const LaunchSize& requested) override {
    EXPECT_TRUE(pixel_count_by_stream_.empty());
    log += "r";
    size_ = requested;
    size_.path_count =
        std::max(std::min(requested.path_count, path_capacity), requested.pixel_count);
    sums_.resize(requested.pixel_count);
    return size_.path_count;
  }

  void launch(uint32_t stream, const Launch& launch) override {
    EXPECT_TRUE(pixel_count_by_stream_.emplace(stream, launch.pixel_count).second);
    EXPECT_LE(launch.pixel_count * launch.sample_count, size_.path_count);
    EXPECT_LE(launch.pixel_count, size_.pixel_count);
    EXPECT_LE(launch.tiles.size(), size_.tile_count);
    EXPECT_EQ(launch.tiles.back().view + 1, launch.views.size());
    log += static_cast<char>('A' + stream);
  }

  LaunchResult wait(uint32_t stream) override {
    log += static_cast<char>('a' + stream);
    return {{sums_.data(), pixel_count_by_stream_.extract(stream).mapped()}};
  }

  std::string log;  // r: reserve; A: launch on stream 0; a: wait for it
  uint32_t path_capacity = UINT32_MAX;

 private:
  DeviceInfo info_{"recorder", true, "", {100'000, 50'000, 100}, 1000};
  LaunchSize size_;
  std::map<uint32_t, uint32_t> pixel_count_by_stream_;
  std::vector<PixelSum> sums_;
};

// By view, x and y.
using PixelCounts = std::map<std::array<uint32_t, 3>, uint32_t>;

RenderJob make_job() {
  return {.views = std::vector<CameraView>(2), .on_results = [](const TileResults&) {}};
}

// Its callback checks that each pixel's sample ranges are consecutive.
RenderJob make_counting_job(PixelCounts& counts) {
  RenderJob job = make_job();
  job.on_results = [&counts](const TileResults& results) {
    for (const Tile& tile : results.tiles) {
      for (uint32_t i = 0; i < tile.width * tile.height; ++i) {
        uint32_t& count = counts[{tile.view, tile.x + i % tile.width, tile.y + i / tile.width}];
        ASSERT_EQ(std::exchange(count, count + results.sample_count), tile.first_sample);
      }
    }
  };
  return job;
}

std::vector<Tile> make_tiles(const Region& region, uint32_t tile_size = 64,
                             uint32_t view_count = 1) {
  std::vector<Tile> tiles;
  for (uint32_t view = 0; view < view_count; ++view) append_tiles(tiles, region, tile_size, {view});
  return tiles;
}

void expect_each_sample_once(const LaunchSettings& settings, uint32_t sample_count,
                             uint32_t path_capacity = UINT32_MAX) {
  RecordingDevice device;
  device.path_capacity = path_capacity;
  PixelCounts counts;
  TileScheduler scheduler(device, settings);
  submit_tiles(scheduler, make_counting_job(counts),
               make_tiles({5, 7, 150, 70}, settings.tile_size, 2), sample_count);
  scheduler.finish();
  ASSERT_EQ(counts.size(), 2 * 150 * 70U);
  EXPECT_EQ(counts.begin()->first, (std::array{0U, 5U, 7U}));
  EXPECT_EQ(counts.rbegin()->first, (std::array{1U, 154U, 76U}));
  for (const auto& [pixel, count] : counts) ASSERT_EQ(count, sample_count);
}

TEST(Scheduler, TakesEverySampleOfEveryPixelOnce) {
  expect_each_sample_once({}, 1);
  expect_each_sample_once({}, 77);
  expect_each_sample_once({}, 9, 10'000);
  expect_each_sample_once({.tile_size = 7, .stream_count = 3}, 5);
  expect_each_sample_once({.tile_size = 1000, .stream_count = 1}, 30);
  expect_each_sample_once({.tiles_per_launch = 5}, 13);
}

TEST(Scheduler, AnIterationGivesEachBlockItsOwnSampleCount) {
  constexpr uint32_t kSampleCounts[] = {0, 1, 32, 64, 77, 1024, 5000};
  const SampleCounts old_counts(16 * 8);
  SampleCounts new_counts = old_counts;
  for (size_t i = 0; i < new_counts.size(); ++i) new_counts[i] = kSampleCounts[i / 3 % 7];
  RecordingDevice device;
  PixelCounts counts;
  TileScheduler scheduler(device, {.tile_size = 8});
  const LaunchSize size = device.get_info().full_launch;
  scheduler.reserve(size);
  submit_iteration(scheduler, std::make_shared<RenderJob>(make_counting_job(counts)), size,
                   {{0, 0, 31, 15}, old_counts, new_counts, {}});
  scheduler.finish();
  for (uint32_t i = 0; i < 31 * 15; ++i) {
    const uint32_t x = i % 31;
    const uint32_t y = i / 31;
    ASSERT_EQ((counts[{0, x, y}]), new_counts[y / 2 * 16 + x / 2]);
  }
}

TEST(Scheduler, AlternatesStreamsAndReservesOnce) {
  RecordingDevice device;
  TileScheduler scheduler(device, {.tiles_per_launch = 1});
  submit_tiles(scheduler, make_job(), make_tiles({0, 0, 192, 64}), 4);
  EXPECT_EQ(device.log, "rABaA");
  submit_tiles(scheduler, make_job(), make_tiles({0, 0, 100, 10}), 2);
  scheduler.finish();
  EXPECT_EQ(device.log, "rABaAbBaAba");
}

TEST(Scheduler, FillsALaunchWithSeveralTiles) {
  RecordingDevice device;
  TileScheduler scheduler(device, {});
  submit_tiles(scheduler, make_job(), make_tiles({0, 0, 640, 640}), 4);
  scheduler.finish();
  EXPECT_EQ(scheduler.get_totals().max_tiles_per_launch, 6U);
  EXPECT_EQ(scheduler.get_totals().path_count, 640 * 640 * 4U);
}

TEST(Scheduler, StopsOnRequestAndLeavesNoLaunchInFlight) {
  RecordingDevice device;
  RenderJob job = make_job();
  job.should_stop = [&device] { return device.log.size() > 4; };
  {
    TileScheduler scheduler(device, {});
    submit_tiles(scheduler, job, make_tiles({0, 0, 640, 640}), 100);
  }
  EXPECT_EQ(device.log, "rABaAab");
}

TEST(Scheduler, RejectsALaunchWithTooManyPixels) {
  RecordingDevice device;
  TileScheduler scheduler(device, {.tiles_per_launch = 2000});
  EXPECT_THROW(submit_tiles(scheduler, make_job(), make_tiles({0, 0, 4096, 4096}), 1), UsageError);
}

}  // namespace
}  // namespace tiletrace
