// A CUDA stream with the buffers for one launch. A device's streams form its buffer pool: the
// buffers are allocated before the first tile, never shrink, and are reused for all scenes.
#pragma once

#include <optional>
#include <span>

#include "cuda/pipeline.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace::cuda {

struct LaunchCapacity {
  uint32_t path_count = 0;
  uint32_t pixel_count = 0;
  uint32_t tile_count = 0;        // and views
  uint32_t host_pixel_count = 0;  // of launches whose results return to the host

  bool can_hold(const LaunchCapacity& other) const {
    return path_count >= other.path_count && pixel_count >= other.pixel_count &&
           tile_count >= other.tile_count && host_pixel_count >= other.host_pixel_count;
  }
};

struct CompletedLaunch {
  std::span<const PixelSum> sums;
  uint64_t ray_count;
  std::span<const std::byte> pixels;
};

// The step that replaces the copy of a launch's sums.
struct ResolveStep {
  Kernel kernel;
  PixelOutput output;  // with addresses in the GPU's memory
  uint32_t first_view;
};

class LaunchStream {
 public:
  explicit LaunchStream(const LaunchCapacity& capacity);
  ~LaunchStream();

  static size_t get_device_bytes(const LaunchCapacity& capacity);

  // Asynchronous. Reads only the scene, settings, pixel count and sample count of `input`.
  void launch(const Pipeline& pipeline, const Wavefront& input, std::span<const CameraView> views,
              std::span<const Tile> tiles, const std::optional<ResolveStep>& resolve);

  // Raises the prediction for a launch whose paths may be much longer than the previous launch's.
  void expect_long_paths() {
    wavefront_bounce_count_ = max(wavefront_bounce_count_, kLongPathBounceCount);
  }

  // Sleeps until the launch completes. The results stay valid during the next launch, so that it
  // can be submitted before they are read.
  CompletedLaunch wait();

  // Discards the prediction, which may be from another scene. No launch may be in flight.
  void reset_prediction() { wavefront_bounce_count_ = kInitialBounceCount; }

 private:
  static constexpr uint32_t kInitialBounceCount = 12;
  static constexpr uint32_t kLongPathBounceCount = 17;

  void enqueue_results(const Wavefront& wave, const std::optional<ResolveStep>& resolve);

  Stream stream_ = make_stream();
  Event completion_event_ = make_event();
  DeviceMemory device_memory_;
  PinnedMemory pinned_memory_;
  Wavefront buffers_{};
  CameraView* staged_views_ = nullptr;
  Tile* staged_tiles_ = nullptr;
  QueueCounters* counters_ = nullptr;
  PixelSum* sums_[2] = {};     // double-buffered; index 0 belongs to the latest launch
  CompletedLaunch results_{};  // of the latest launch; both spans point into sums_[0]
  const Pipeline* pipeline_ = nullptr;
  // Of the launch in flight; between launches, the prediction for the next one.
  uint32_t wavefront_bounce_count_ = kInitialBounceCount;
};

}  // namespace tiletrace::cuda
