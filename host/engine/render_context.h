// An open device, and the resources that all scenes on it share.
#pragma once

#include <future>
#include <mutex>

#include "host/engine/render_options.h"
#include "host/postprocess/denoiser.h"
#include "host/render/scheduler.h"
#include "host/support/stopwatch.h"

namespace tiletrace {

// Receives a message for the user about a decision, such as falling back to the CPU.
using NoteCallback = std::function<void(const std::string&)>;

// It must outlive its engines. get_device() and get_denoiser() are thread-safe.
class RenderContext {
 public:
  // Opens the device on another thread, since CUDA takes as long to start as most scenes to load.
  explicit RenderContext(const RenderOptions& options);

  // Whether `options` request this device and thread count.
  bool is_compatible(const RenderOptions& options) const {
    return options.device == device_choice_ && options.thread_count == thread_count_;
  }

  // Waits until the device is open.
  Device& get_device() const { return *opened_device_.get().device; }
  // The expected remaining time until a GPU is open.
  double estimate_startup_seconds() const;
  // Why the automatic choice is the CPU; empty if it is not.
  const std::string& get_fallback_reason() const { return opened_device_.get().fallback_reason; }
  void report_cpu_fallback(const NoteCallback& on_note) const;

  // Applies the overrides, the environment variables and the saved tuning.
  void resolve_launch_settings(const LaunchOverrides& overrides, const NoteCallback& on_note);
  void set_launch_settings(const LaunchSettings& settings);
  const LaunchSettings& get_launch_settings() const { return launch_settings_; }

  // For asynchronous frames, which follow each other without a gap, even across scenes.
  TileScheduler& get_scheduler();
  // Waits for the launches in flight, and delivers their results.
  void finish_launches();

  // Created on the first call. Throws if the library is missing.
  Denoiser& get_denoiser();

  // If set, the decoded environment file of every scene's options.
  std::shared_ptr<const Bitmap> environment_image;

 private:
  DeviceChoice device_choice_;
  std::optional<uint32_t> thread_count_;
  Stopwatch startup_stopwatch_;
  std::shared_future<OpenedDevice> opened_device_;
  LaunchSettings launch_settings_;
  std::optional<TileScheduler> scheduler_;
  std::mutex denoiser_mutex_;
  std::optional<Denoiser> denoiser_;
};

}  // namespace tiletrace
