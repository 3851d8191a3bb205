// Samples a frame in iterations that each cover all of it, so that the render can stop, be saved
// and resume at any time.
#pragma once

#include <optional>
#include <span>

#include "host/render/adaptive.h"
#include "host/support/stopwatch.h"

namespace tiletrace {

// Each pixel takes its samples in order, from `first_sample` on.
struct SamplingLimits {
  uint32_t first_sample = 0;
  uint32_t sample_count = 0;  // per pixel; a maximum if either limit below is set
  std::optional<float> seconds;
  std::optional<float> noise;              // the root of the relative mean squared error
  std::span<const uint32_t> block_counts;  // if not empty, each block's exact sample count

  bool is_adaptive() const { return seconds || noise; }
};

// Receives the completed fraction. Returning false stops the render.
using ProgressCallback = std::function<bool(double)>;

// Each iteration is planned while the last launches of the previous one are in flight.
class ProgressiveSampler {
 public:
  // Reserves the largest launch, since growing the pool between iterations would drain the streams.
  ProgressiveSampler(TileScheduler& scheduler, const SamplingLimits& limits, Film& film);

  // Samples until a limit is reached. Returns false if `progress` stopped it. `progress` is called
  // only while every pixel's samples are contiguous, so it may save the film.
  bool run(RenderJob job, uint32_t seed, const ProgressCallback& progress);

 private:
  bool should_stop() const;
  double get_rendered_sample_count() const;
  double get_completed_fraction() const;
  SampleCounts plan_iteration();
  SampleCounts plan_search_iteration(const RenderJob& job);
  SampleCounts plan_uniform_iteration(uint32_t min_count, uint32_t max_count) const;
  SampleCounts plan_variance_iteration() const;
  std::optional<IterationBudget> choose_budget();

  TileScheduler& scheduler_;
  const SamplingLimits& limits_;
  Film& film_;
  const LaunchSize full_launch_;
  LaunchSize launch_size_;
  SampleCounts planned_;  // the film's samples, and those in flight
  // Means per pixel.
  double initial_sample_count_;
  double predicted_sample_count_;
  bool is_covered_;  // whether every pixel has planned samples
  bool should_continue_ = true;
  Stopwatch stopwatch_;
};

// The root of the film's relative mean squared error, if every block's variance is known and the
// light has been found.
std::optional<double> estimate_noise(const Film& film);

}  // namespace tiletrace
