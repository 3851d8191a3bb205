#include "host/engine/render_context.h"

#include "host/device/tuning_cache.h"
#include "host/support/threads.h"

namespace tiletrace {

RenderContext::RenderContext(const RenderOptions& options)
    : device_choice_(options.device), thread_count_(options.thread_count) {
  opened_device_ = std::async(std::launch::async, [this] {
    OpenedDevice opened;
    run_with_threads(thread_count_, [&] { opened = open_device(device_choice_); });
    return opened;
  });
}

double RenderContext::estimate_startup_seconds() const {
  constexpr double kCudaStartupSeconds = 0.3;
  if (opened_device_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) return 0;
  return std::max(kCudaStartupSeconds - startup_stopwatch_.get_seconds(), kCudaStartupSeconds / 3);
}

void RenderContext::report_cpu_fallback(const NoteCallback& on_note) const {
  if (!get_fallback_reason().empty()) on_note("rendering on the CPU: " + get_fallback_reason());
}

void RenderContext::resolve_launch_settings(const LaunchOverrides& overrides,
                                            const NoteCallback& on_note) {
  const auto [settings, notes] = tiletrace::resolve_launch_settings(get_device(), overrides);
  for (const std::string& note : notes) on_note(note);
  set_launch_settings(settings);
}

void RenderContext::set_launch_settings(const LaunchSettings& settings) {
  finish_launches();
  scheduler_.reset();
  launch_settings_ = settings;
  get_device().configure(settings);
}

TileScheduler& RenderContext::get_scheduler() {
  return scheduler_ ? *scheduler_ : scheduler_.emplace(get_device(), launch_settings_);
}

void RenderContext::finish_launches() {
  if (scheduler_) scheduler_->finish();
}

Denoiser& RenderContext::get_denoiser() {
  const std::scoped_lock lock(denoiser_mutex_);
  return denoiser_ ? *denoiser_ : denoiser_.emplace(device_choice_);
}

}  // namespace tiletrace
