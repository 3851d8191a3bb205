// Times renders in a supervised worker, so that a crash or hang fails only one measurement.
#pragma once

#include <set>

#include "host/benchmark/tuning/measurement.h"
#include "host/benchmark/tuning/workload.h"
#include "host/support/supervisor/supervisor.h"

namespace tiletrace::tuning {

// A worker's items are Requests, its replies are Measurements, and its notes are "KIND: TEXT".
struct Request {
  size_t scene_index = 0;
  LaunchSettings launch;
  uint32_t sample_count = 0;      // 0: the configured count
  uint32_t downscale_factor = 1;  // divides the width and height
  bool compile_only = false;

  std::string serialize() const { return {reinterpret_cast<const char*>(this), sizeof(*this)}; }
};

// Replies to each request with the result of `measure`, or with ExceedsLimits if that throws
// UsageError.
void serve_requests(WorkerLink& link, const std::function<Measurement(const Request&)>& measure);

// Loads the scenes once, and times their renders.
void serve_loaded_scenes(WorkerLink& link, const Workload& workload);

// Times `tiletrace render` processes, which write to `directory`. With `set_variables`, the
// request's launch settings override the user's variables and the tuning cache.
void serve_render_processes(WorkerLink& link, const Workload& workload,
                            const std::filesystem::path& directory, bool set_variables);

// Thrown after SIGINT or SIGTERM.
struct Interrupted : Error {
  Interrupted() : Error("interrupted") {}
};

class RenderTimer {
 public:
  enum class Mode {
    LoadedScenes,
    ProcessesWithOverrides,
    ProcessesWithUserSettings,  // the user's flags, variables and tuning cache apply
  };

  RenderTimer(const Workload& workload, Mode mode, Listener listener);
  ~RenderTimer();

  // Compilation is excluded from the measured time and from the timeout. Throws Interrupted.
  Measurement measure(const Request& request, double timeout_seconds = INFINITY);

  // Like `measure`, but throws if the render fails.
  Measurement measure_reference(const Request& request);

 private:
  Measurement send_request(const Request& request, double timeout_seconds);

  const Workload& workload_;
  Mode mode_;
  Listener listener_;
  std::filesystem::path directory_;
  std::optional<Supervisor> supervisor_;
  std::set<std::string> logged_notes_;
  std::optional<DeviceInfo> device_;
};

}  // namespace tiletrace::tuning
