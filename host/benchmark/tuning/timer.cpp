#include "host/benchmark/tuning/timer.h"

#include <cstring>

#include "host/support/stop_signal.h"

namespace tiletrace::tuning {
namespace {

namespace fs = std::filesystem;

constexpr double kCompileTimeoutSeconds = 600;

fs::path make_temporary_directory() {
  std::string name = fs::temp_directory_path() / "tiletrace-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  return name;
}

}  // namespace

void serve_requests(WorkerLink& link, const std::function<Measurement(const Request&)>& measure) {
  while (const std::optional<Message> item = link.receive_item()) {
    Request request;
    std::memcpy(&request, item->text.data(), sizeof(request));
    try {
      link.send_reply(item->id, serialize_measurement(measure(request)));
    } catch (const UsageError& error) {
      link.send_reply(item->id, serialize_measurement(make_failure(ExceedsLimits, error.what())));
    }
  }
}

RenderTimer::RenderTimer(const Workload& workload, Mode mode, Listener listener)
    : workload_(workload), mode_(mode), listener_(std::move(listener)) {
  if (mode != Mode::LoadedScenes) directory_ = make_temporary_directory();
  supervisor_.emplace([this](WorkerLink& link) {
    if (mode_ == Mode::LoadedScenes) return serve_loaded_scenes(link, workload_);
    serve_render_processes(link, workload_, directory_, mode_ == Mode::ProcessesWithOverrides);
  });
}

RenderTimer::~RenderTimer() {
  supervisor_.reset();
  std::error_code ignored;
  if (!directory_.empty()) fs::remove_all(directory_, ignored);
}

Measurement RenderTimer::measure(const Request& request, double timeout_seconds) {
  Measurement compiled;
  if (mode_ == Mode::LoadedScenes && (!device_ || device_->is_gpu)) {
    Request compile_request = request;
    compile_request.compile_only = true;
    compiled = send_request(compile_request, kCompileTimeoutSeconds);
    if (compiled.status == Faulted) compiled.status = CompileFailed;
    if (!compiled.is_correct()) return compiled;
  }
  Measurement measurement = send_request(request, timeout_seconds);
  measurement.compile_seconds = compiled.compile_seconds;
  if (!measurement.is_correct()) return measurement;
  // With --device auto, a restarted worker can fall back to the CPU.
  if (!device_) device_ = measurement.device;
  if (device_->name != measurement.device.name)
    throw Error(device_->name + " is no longer available");
  return measurement;
}

Measurement RenderTimer::measure_reference(const Request& request) {
  Measurement measurement = measure(request);
  if (measurement.status == ExceedsLimits) throw UsageError(measurement.reason);
  if (!measurement.is_correct()) throw Error(measurement.reason);
  return measurement;
}

Measurement RenderTimer::send_request(const Request& request, double timeout_seconds) {
  supervisor_->submit({0, request.serialize(), timeout_seconds});
  while (const std::optional<WorkEvent> event = supervisor_->wait_for_event()) {
    // The worker may also have received the signal, which invalidates its result.
    if (is_stop_requested()) break;
    const std::string& text = event->text;
    if (event->kind == WorkEvent::Kind::Reply) return parse_measurement(text).value();
    if (event->kind == WorkEvent::Kind::Failed) return make_failure(Faulted, text);
    if (event->kind == WorkEvent::Kind::TimedOut) return make_failure(TimedOut, text);
    const size_t colon = text.find(": ");
    if (logged_notes_.insert(text).second)
      listener_.log_message(text.substr(0, colon), text.substr(colon + 2));
  }
  throw Interrupted();
}

}  // namespace tiletrace::tuning
