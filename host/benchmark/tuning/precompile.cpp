#include "host/benchmark/tuning/precompile.h"

#include <algorithm>
#include <list>

#include "host/benchmark/tuning/timer.h"
#include "host/support/stop_signal.h"
#include "host/support/threads.h"

namespace tiletrace::tuning {
namespace {

// Each compiler process holds a CUDA context of up to 0.5 GB.
constexpr int kMaxCompilerCount = 12;

// Up to this block size, every built-in register limit applies unchanged.
constexpr uint32_t kUnconstrainedBlockSize = 256;

size_t count_compilers() { return std::min<size_t>(resolve_thread_count({}), kMaxCompilerCount); }

void serve_compiles(WorkerLink& link, int device_index, const std::vector<Measurement>& scenes) {
  const std::unique_ptr<Device> device = open_cuda_device(device_index);
  serve_requests(link, [&](const Request& request) {
    const Stopwatch stopwatch;
    device->configure(request.launch);
    for (const Measurement& scene : scenes) {
      DeviceScene empty_scene;
      empty_scene.features = scene.features;
      empty_scene.primitive_count = scene.primitive_count;
      device->load_kernels(empty_scene);
    }
    return Measurement{.compile_seconds = stopwatch.get_seconds()};
  });
}

}  // namespace

LaunchSettings make_compile_key(const LaunchSettings& settings) {
  LaunchSettings key{.max_registers = settings.max_registers, .opt_level = settings.opt_level};
  if (key.max_registers == 0 && settings.block_size > kUnconstrainedBlockSize)
    key.block_size = settings.block_size;
  return key;
}

CompileTimes precompile_kernels(const DeviceChoice& device, const std::vector<Measurement>& scenes,
                                const std::vector<LaunchSettings>& requested,
                                double timeout_seconds, const Listener& listener) {
  const Stopwatch stopwatch;
  std::set<LaunchSettings> seen{LaunchSettings()};
  std::vector<LaunchSettings> keys;
  for (const LaunchSettings& settings : requested) {
    if (seen.insert(make_compile_key(settings)).second) keys.push_back(make_compile_key(settings));
  }
  std::list<Supervisor> compilers;
  while (compilers.size() < std::min(keys.size(), count_compilers())) {
    compilers.emplace_back([&](WorkerLink& link) { serve_compiles(link, device.index, scenes); });
  }
  CompileTimes times{{LaunchSettings(), 0}};
  size_t next_index = 0;
  const auto is_finished = [&](Supervisor& compiler) {
    if (compiler.get_unfinished_count() == 0) {
      if (next_index == keys.size()) return true;
      compiler.submit({next_index, Request{0, keys[next_index]}.serialize()});
      ++next_index;
    }
    try {
      const std::optional<WorkEvent> event = compiler.poll_event(5);
      if (event && event->kind == WorkEvent::Kind::Reply) {
        const Measurement result = parse_measurement(event->text).value();
        if (result.is_correct()) times[keys[event->id]] = result.compile_seconds;
      }
      return false;
    } catch (const Error&) {
      return true;  // the GPU has no memory for another context
    }
  };
  while (!compilers.empty() && stopwatch.get_seconds() < timeout_seconds) {
    if (is_stop_requested()) throw Interrupted();
    compilers.remove_if(is_finished);
    listener.report_progress((times.size() - 1.0) / keys.size(), "compiling");
  }
  return times;
}

}  // namespace tiletrace::tuning
