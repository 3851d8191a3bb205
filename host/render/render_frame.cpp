#include "host/render/render_frame.h"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <utility>

#include "host/render/launch_builder.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace {
namespace {

double get_thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

RenderJob make_job(std::shared_ptr<const DeviceScene> scene,
                   std::span<const FrameSettings> frames) {
  RenderJob job{std::move(scene), frames.front().path_settings};
  for (const FrameSettings& frame : frames) job.views.push_back(make_camera_view(frame));
  return job;
}

std::vector<Tile> make_tiles(std::span<const FrameSettings> frames, uint32_t tile_size) {
  std::vector<Tile> tiles;
  for (uint32_t i = 0; i < frames.size(); ++i) {
    append_tiles(tiles, frames[i].region, tile_size, {.view = i, .seed = frames[i].seed});
  }
  return tiles;
}

// Returns whether the film is complete.
bool sample_tiles(TileScheduler& scheduler, RenderJob job, std::span<const Tile> tiles,
                  uint32_t sample_count, Film& film, const ProgressCallback& progress) {
  bool should_continue = true;
  job.on_results = [&](const TileResults& results) {
    film.add_results(results);
    if (!progress || !should_continue) return;
    should_continue = progress(film.get_mean_sample_count() / sample_count);
  };
  job.should_stop = [&should_continue] { return !should_continue; };
  submit_tiles(scheduler, std::move(job), tiles, sample_count);
  scheduler.finish();
  return film.is_complete();
}

// Assembles frames from the results of their launches, which arrive in order.
class FrameAssembler {
 public:
  FrameAssembler(std::span<const FrameSettings> frames, FrameCallback on_frame,
                 uint32_t srgb_channel_count)
      : frames_(frames), on_frame_(std::move(on_frame)), srgb_channel_count_(srgb_channel_count) {}

  void operator()(const TileResults& results) {
    if (!results.sums.empty()) return add_sums(results);
    if (results.pixels.empty()) return;
    for (const Tile& tile : results.tiles) add_srgb_tile(tile, results.pixels);
  }

 private:
  void deliver_frame(uint32_t index, FramePixels pixels) {
    const FrameSettings& frame = frames_[index];
    on_frame_(index, std::move(pixels), get_pixel_count(frame.region) * frame.sample_count);
  }

  // Each film is allocated when its first tile arrives.
  void add_sums(const TileResults& results) {
    for (uint32_t i = results.tiles.front().view; i <= results.tiles.back().view; ++i) {
      Film& film = films_.try_emplace(i, frames_[i].region, frames_[i].sample_count).first->second;
      const auto first = std::ranges::lower_bound(results.tiles, i, {}, &Tile::view);
      const auto last = std::ranges::upper_bound(results.tiles, i, {}, &Tile::view);
      film.add_results({{first, last}, results.sums, results.sample_count});
      if (!film.is_complete()) continue;
      deliver_frame(i, film.resolve_image());
      films_.erase(i);
    }
  }

  // A frame's tiles are in row-major order.
  void add_srgb_tile(const Tile& tile, std::span<const std::byte> pixels) {
    const Region& region = frames_[tile.view].region;
    const size_t x = tile.x - region.x;
    const size_t y = tile.y - region.y;
    const size_t pixel_bytes = srgb_channel_count_;
    if (x == 0 && y == 0) {
      srgb_image_ = {region.width, region.height, srgb_channel_count_};
      srgb_image_.samples.resize(get_pixel_count(region) * pixel_bytes);
    }
    for (size_t row = 0; row < tile.height; ++row) {
      std::memcpy(&srgb_image_.samples[((y + row) * region.width + x) * pixel_bytes],
                  &pixels[(tile.first_pixel + row * tile.width) * pixel_bytes],
                  tile.width * pixel_bytes);
    }
    if (x + tile.width == region.width && y + tile.height == region.height)
      deliver_frame(tile.view, std::exchange(srgb_image_, {}));
  }

  std::span<const FrameSettings> frames_;
  FrameCallback on_frame_;
  uint32_t srgb_channel_count_;
  std::map<uint32_t, Film> films_;
  SrgbImage srgb_image_;
};

}  // namespace

RenderResult render_to_film(Device& device, LaunchSettings launch,
                            std::shared_ptr<const DeviceScene> scene, const FrameSettings& frame,
                            Film& film, const SamplingLimits& limits,
                            const ProgressCallback& progress) {
  Stopwatch stopwatch;
  // Adaptive tiles can be as small as a block, so a fixed number of them cannot fill a launch.
  if (limits.is_adaptive()) launch.tiles_per_launch = 0;
  TileScheduler scheduler(device, launch);
  RenderStats stats{device.get_info(), launch, device.load_kernels(*scene), {}, scene->bytes};
  RenderJob job = make_job(std::move(scene), {&frame, 1});
  std::optional<ProgressiveSampler> sampler;
  std::vector<Tile> tiles;
  if (film.is_progressive()) {
    sampler.emplace(scheduler, limits, film);
  } else {
    tiles = make_tiles({&frame, 1}, launch.tile_size);
    scheduler.reserve(choose_launch_size(scheduler, tiles, frame.sample_count));
  }
  stats.setup_seconds = stopwatch.restart();

  const double initial_cpu_seconds = get_thread_cpu_seconds();
  const bool is_complete =
      sampler ? sampler->run(std::move(job), frame.seed, progress)
              : sample_tiles(scheduler, std::move(job), tiles, frame.sample_count, film, progress);
  stats.render_seconds = stopwatch.get_seconds();
  stats.scheduler_seconds = get_thread_cpu_seconds() - initial_cpu_seconds;
  stats.totals = scheduler.get_totals();
  stats.pool = device.get_pool_stats();
  stats.mean_sample_count = film.get_mean_sample_count();
  stats.noise = estimate_noise(film);
  return {film.resolve_image(), std::move(stats), is_complete};
}

void submit_frames(TileScheduler& scheduler, std::shared_ptr<const DeviceScene> scene,
                   std::span<const FrameSettings> frames, FrameCallback on_frame,
                   std::function<bool()> should_stop, const PixelOutput* output) {
  RenderJob job = make_job(std::move(scene), frames);
  job.should_stop = std::move(should_stop);
  if (output != nullptr && is_rational_tonemap(output->display.tonemap))
    job.output = std::make_shared<const PixelOutput>(*output);
  job.on_results = FrameAssembler(frames, std::move(on_frame),
                                  output != nullptr ? output->display.get_channel_count() : 0);
  submit_tiles(scheduler, std::move(job), make_tiles(frames, scheduler.get_settings().tile_size),
               frames.front().sample_count);
}

PassView make_pass_view(const FrameSettings& frame, PassGroup group) {
  const auto [x, y, width, height] = frame.region;
  return {make_camera_view(frame),
          frame.path_settings,
          x,
          y,
          width,
          height,
          frame.seed,
          group == PassGroup::Filtered ? frame.sample_count : 0,
          frame.pass_alpha_threshold,
          group};
}

Array<PassPixel> trace_passes(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                              uint32_t feature_sample_count) {
  PassView view = make_pass_view(frame, PassGroup::Surface);
  view.feature_sample_count = feature_sample_count;
  Array<PassPixel> pixels(get_pixel_count(frame.region));
  device.trace_passes(scene, view, pixels.data());
  return pixels;
}

}  // namespace tiletrace
