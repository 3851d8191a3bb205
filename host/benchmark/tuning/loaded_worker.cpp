#include <deque>
#include <set>

#include "host/benchmark/tuning/timer.h"
#include "host/engine/render_engine.h"
#include "host/support/threads.h"

namespace tiletrace::tuning {
namespace {

FrameSettings downscale_frame(FrameSettings frame, uint32_t divisor) {
  Region& region = frame.region;
  for (uint32_t* dimension : {&frame.width, &frame.height, &region.width, &region.height}) {
    *dimension = (*dimension + divisor - 1) / divisor;
  }
  region.x /= divisor;
  region.y /= divisor;
  return frame;
}

class LoadedScene {
 public:
  LoadedScene(RenderContext& context, const RenderConfig& config, Warnings& warnings)
      : context_(context),
        engine_(context, make_timing_config(config), warnings),
        frame_(make_frame_settings(engine_.get_scene(), config.options)) {
    engine_.build_scene({&frame_, 1});
    engine_.upload_scene();
  }

  Measurement measure(const Request& request) {
    const Stopwatch stopwatch;
    context_.set_launch_settings(request.launch);
    Device& device = context_.get_device();
    const DeviceScene& scene = engine_.get_device_scene();
    if (request.compile_only) {
      device.load_kernels(scene);
      return {.compile_seconds = stopwatch.get_seconds()};
    }
    FrameSettings frame = downscale_frame(frame_, request.downscale_factor);
    // Warm-up: the driver allocates a kernel's local memory at its first launch.
    if (device.get_info().is_gpu && warmed_up_settings_.insert(request.launch).second) {
      frame.sample_count = 1;
      engine_.render_frame(frame);
    }
    frame.sample_count = request.sample_count != 0 ? request.sample_count : frame_.sample_count;
    const RenderResult result = engine_.render_frame(frame);
    Measurement measurement =
        parse_stats(format_stats_json(result.stats, frame, {}, {}), result.image);
    measurement.features = scene.features;
    measurement.primitive_count = scene.primitive_count;
    measurement.configured_sample_count = frame_.sample_count;
    return measurement;
  }

 private:
  RenderContext& context_;
  RenderEngine engine_;
  FrameSettings frame_;
  std::set<LaunchSettings> warmed_up_settings_;
};

void report_ignored_options(WorkerLink& link, const RenderOptions& options) {
  if (get_sampling_limits(options).is_adaptive()) {
    link.send_note(
        "note: timing a fixed number of samples, without --time-limit and --noise-threshold");
  }
  if (options.denoise || is_glare_enabled(options.glare) || !options.passes.empty()) {
    link.send_note("note: timing only the render phase, without --denoise, --glare and --passes");
  }
}

}  // namespace

void serve_loaded_scenes(WorkerLink& link, const Workload& workload) {
  const RenderOptions& options = workload.scenes.front().config.options;
  RenderContext context(options);
  context.report_cpu_fallback(
      [&link](const std::string& note) { link.send_note("note: " + note); });
  run_with_threads(options.thread_count, [&] {
    std::deque<LoadedScene> scenes;
    for (const NamedScene& scene : workload.scenes) {
      Warnings warnings(scene.config.options.strict);
      scenes.emplace_back(context, scene.config, warnings);
      for (const std::string& text : warnings.get_messages()) link.send_note("warning: " + text);
      report_ignored_options(link, scene.config.options);
    }
    serve_requests(
        link, [&](const Request& request) { return scenes[request.scene_index].measure(request); });
  });
}

}  // namespace tiletrace::tuning
