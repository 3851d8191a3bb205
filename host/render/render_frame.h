// Renders frames and their passes on a device.
#pragma once

#include <variant>

#include "host/image/srgb.h"
#include "host/render/frame_settings.h"
#include "host/render/progressive.h"
#include "host/support/array.h"
#include "renderer/integrator/passes.h"

namespace tiletrace {

struct RenderStats {
  DeviceInfo device;
  LaunchSettings launch;
  std::vector<KernelReport> kernels;
  SchedulerTotals totals;
  size_t scene_bytes = 0;
  PoolStats pool;
  double setup_seconds = 0;      // loading the kernels and allocating the pool
  double render_seconds = 0;     // from the first launch until the last tile is on the film
  double scheduler_seconds = 0;  // the scheduler thread's CPU time during render_seconds
  double mean_sample_count = 0;  // per pixel, including those of a checkpoint
  std::optional<double> noise;   // estimated by a progressive film
};

struct RenderResult {
  Image image;
  RenderStats stats;
  bool is_complete = true;
};

// Adds samples to `film`, and returns when they are complete or `progress` has returned false.
// `limits` applies to a progressive film. No other launch may be in flight on the device.
RenderResult render_to_film(Device& device, LaunchSettings launch,
                            std::shared_ptr<const DeviceScene> scene, const FrameSettings& frame,
                            Film& film, const SamplingLimits& limits,
                            const ProgressCallback& progress);

using FramePixels = std::variant<Image, SrgbImage>;

// Runs on the scheduler thread.
using FrameCallback =
    std::function<void(uint32_t frame_index, FramePixels pixels, uint64_t path_count)>;

// Renders frames that have equal sample counts and path settings, in shared launches. Returns once
// the last launch has been submitted. `frames` must stay valid until the last callback.
//
// If the device can resolve the frames to `output`, they go to its array, without a callback. An
// output without an array must be sRGB, and gives SrgbImages. In all other cases, they are Images.
void submit_frames(TileScheduler& scheduler, std::shared_ptr<const DeviceScene> scene,
                   std::span<const FrameSettings> frames, FrameCallback on_frame,
                   std::function<bool()> should_stop, const PixelOutput* output = nullptr);

PassView make_pass_view(const FrameSettings& frame, PassGroup group);

// Returns one pixel for each of the frame's region, top row first. `feature_sample_count` is 0 for
// the user's passes, and higher for the denoiser's. Thread-safe, also while launches are in flight.
Array<PassPixel> trace_passes(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                              uint32_t feature_sample_count = 0);

}  // namespace tiletrace
