// One timed render, as reported by a worker and stored in a sweep's journal.
#pragma once

#include <optional>

#include "host/device/device.h"
#include "host/image/image.h"

namespace tiletrace::tuning {

// Sweep journals store these values, so they must not change.
enum class MeasurementStatus {
  Correct = 0,
  ExceedsLimits = 1,
  CompileFailed = 2,
  Faulted = 3,
  TimedOut = 4,
  ImageMismatch = 5
};
using enum MeasurementStatus;

struct Measurement {
  MeasurementStatus status = Correct;
  std::string reason;  // empty if status is Correct
  double seconds = 0;  // of the render phase, or of the whole process
  double compile_seconds = 0;
  std::string image_hash;
  int64_t unix_time = 0;

  DeviceInfo device;  // only name, driver and gpu are set
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t sample_count = 0;
  uint32_t max_bounces = 0;
  double paths_per_second = 0;
  double rays_per_second = 0;
  std::vector<std::pair<std::string, double>> phases;  // in seconds
  double gpu_bytes = 0;
  double host_bytes = 0;
  LaunchSettings applied_settings;
  std::vector<KernelReport> kernels;

  // Set only by serve_loaded_scenes. The first two select the kernel variants.
  Features features = 0;
  size_t primitive_count = 0;
  uint32_t configured_sample_count = 0;

  bool is_correct() const { return status == Correct; }
};

Measurement make_failure(MeasurementStatus status, std::string reason);

// `stats` is the JSON that `render --stats` writes.
Measurement parse_stats(std::string_view stats, const Image& image);

// Returns text such as "960x450, 128 spp, 16 bounces". Baselines store it and are matched by it.
std::string format_frame_settings(const Measurement& measurement);

// The format is one line of JSON.
std::string serialize_measurement(const Measurement& measurement);
std::optional<Measurement> parse_measurement(std::string_view text);

}  // namespace tiletrace::tuning
