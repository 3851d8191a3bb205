#include "host/render/progressive.h"

#include <algorithm>
#include <numeric>

#include "host/render/iteration.h"
#include "host/render/light_coverage.h"

namespace tiletrace {
namespace {

// Every pixel gets this many samples before its variance estimate is used.
constexpr uint32_t kMinAdaptiveSampleCount = 32;
// Bounds on an iteration's samples, relative to those so far. Small iterations follow the variance
// more closely, but need several launches to saturate the device.
constexpr double kMinGrowth = 0.5;
constexpr double kMaxGrowth = 4;
constexpr double kLaunchesPerIteration = 8;
// Targeting an error below the threshold avoids a series of tiny final iterations.
constexpr double kTargetErrorFraction = 0.92;
// The fraction of the planned samples that must be on the film before the next iteration is
// planned.
constexpr double kMinCompletedFraction = 0.7;
// Without a time limit, the search for missing light ends when it has reached both of these counts,
// since the image may really be black.
constexpr uint32_t kSearchSampleCount = 128;
constexpr uint64_t kSearchPathCount = 1 << 25;

SampleCounts get_sample_counts(const Film& film) {
  SampleCounts counts(film.blocks.size());
  std::ranges::transform(film.blocks, counts.begin(), &FilmBlock::sample_count);
  return counts;
}

double get_mean(const SampleCounts& counts) {
  return static_cast<double>(std::accumulate(counts.begin(), counts.end(), uint64_t{0})) /
         static_cast<double>(counts.size());
}

}  // namespace

ProgressiveSampler::ProgressiveSampler(TileScheduler& scheduler, const SamplingLimits& limits,
                                       Film& film)
    : scheduler_(scheduler),
      limits_(limits),
      film_(film),
      full_launch_(scheduler.get_device_info().full_launch),
      launch_size_(full_launch_),
      planned_(get_sample_counts(film)),
      initial_sample_count_(get_mean(planned_)),
      predicted_sample_count_(limits.sample_count),
      is_covered_(std::ranges::min(planned_) > 0) {
  const LaunchSettings& settings = scheduler.get_settings();
  if (settings.tiles_per_launch != 0) {
    launch_size_.tile_count = min(launch_size_.tile_count, settings.tiles_per_launch);
  }
  // A single tile, rounded up to whole blocks, may exceed the pixel limit.
  LaunchSize reserved = launch_size_;
  reserved.pixel_count += min(settings.tile_size + 1, film.region.width) *
                          min(settings.tile_size + 1, film.region.height);
  reserved.path_count = max(reserved.path_count, reserved.pixel_count);
  launch_size_.path_count = scheduler.reserve(reserved);
}

bool ProgressiveSampler::run(RenderJob job, uint32_t seed, const ProgressCallback& progress) {
  job.has_longer_paths = limits_.is_adaptive();
  job.should_stop = [this] { return should_stop(); };
  job.on_results = [&](const TileResults& results) {
    film_.add_results(results);
    if (progress && should_continue_) should_continue_ = progress(get_completed_fraction());
  };
  const auto shared_job = std::make_shared<const RenderJob>(std::move(job));
  const Tile prototype{.first_sample = limits_.first_sample, .seed = seed};
  stopwatch_.restart();
  for (bool is_idle = true; !should_stop();) {
    SampleCounts counts = plan_iteration();
    if (is_idle && counts == planned_) counts = plan_search_iteration(*shared_job);
    const bool is_empty = counts == planned_;
    if (is_empty && is_idle) return true;
    if (is_empty) {
      scheduler_.finish();  // the results in flight decide whether the render is complete
    } else {
      submit_iteration(scheduler_, shared_job, launch_size_,
                       {film_.region, planned_, counts, prototype});
      planned_ = std::move(counts);
      is_covered_ = true;
    }
    is_idle = is_empty;
  }
  scheduler_.finish();
  film_.is_light_missing =
      limits_.is_adaptive() && is_light_missing(scheduler_.get_device(), *shared_job, film_);
  return should_continue_;
}

// The time limit leaves no pixel without a sample.
bool ProgressiveSampler::should_stop() const {
  return !should_continue_ ||
         (is_covered_ && limits_.seconds && stopwatch_.get_seconds() >= *limits_.seconds);
}

double ProgressiveSampler::get_rendered_sample_count() const {
  return static_cast<double>(scheduler_.get_totals().path_count) /
         static_cast<double>(film_.sums.size());
}

double ProgressiveSampler::get_completed_fraction() const {
  const double by_samples =
      get_rendered_sample_count() / std::max(predicted_sample_count_ - initial_sample_count_, 1.0);
  const double by_time = limits_.seconds ? stopwatch_.get_seconds() / *limits_.seconds : 0;
  return std::min(std::max(by_samples, by_time), 1.0);
}

// Continues uniformly where the variances claim convergence only because no path found the light.
SampleCounts ProgressiveSampler::plan_search_iteration(const RenderJob& job) {
  film_.is_light_missing =
      limits_.is_adaptive() && is_light_missing(scheduler_.get_device(), job, film_);
  const uint32_t min_count = std::ranges::min(planned_);
  const bool is_exhausted = !limits_.seconds && min_count >= kSearchSampleCount &&
                            min_count * film_.sums.size() >= kSearchPathCount;
  if (!film_.is_light_missing || is_exhausted) return planned_;
  return plan_uniform_iteration(min_count, limits_.sample_count);
}

SampleCounts ProgressiveSampler::plan_iteration() {
  const std::span<const uint32_t> exact_counts = limits_.block_counts;
  if (!exact_counts.empty()) return {exact_counts.begin(), exact_counts.end()};
  const uint32_t uniform_count = limits_.is_adaptive()
                                     ? min(kMinAdaptiveSampleCount, limits_.sample_count)
                                     : limits_.sample_count;
  const uint32_t min_count = std::ranges::min(planned_);
  if (min_count < uniform_count) return plan_uniform_iteration(min_count, uniform_count);
  if (!limits_.is_adaptive()) return planned_;
  const auto lacks_variance = [this](const FilmBlock& block) {
    return block.variance_weight == 0 && block.sample_count < limits_.sample_count;
  };
  if (std::ranges::any_of(film_.blocks, lacks_variance)) return plan_variance_iteration();
  const std::optional<IterationBudget> budget = choose_budget();
  return budget ? plan_adaptive_iteration(film_, planned_, *budget) : planned_;
}

// A slow device starts with one sample, and a fast one with enough to saturate it.
SampleCounts ProgressiveSampler::plan_uniform_iteration(uint32_t min_count,
                                                        uint32_t max_count) const {
  const uint32_t saturating_count =
      std::bit_floor(full_launch_.path_count / full_launch_.pixel_count);
  const uint32_t first_count = min(saturating_count, min(max_count, kMinAdaptiveSampleCount) / 2);
  const uint32_t target_count = max(get_next_sample_count(min_count, max_count), first_count);
  SampleCounts counts = planned_;
  for (uint32_t& count : counts) count = max(count, target_count);
  return counts;
}

// A variance estimate needs two sample ranges.
SampleCounts ProgressiveSampler::plan_variance_iteration() const {
  SampleCounts counts = planned_;
  for (size_t i = 0; i < counts.size(); ++i) {
    const FilmBlock& block = film_.blocks[i];
    if (block.variance_weight == 0 &&
        counts[i] <= max(block.sample_count, kMinAdaptiveSampleCount / 2)) {
      counts[i] = get_next_sample_count(counts[i], limits_.sample_count);
    }
  }
  return counts;
}

// Empty if the noise threshold has been reached.
std::optional<IterationBudget> ProgressiveSampler::choose_budget() {
  const double mean_count = get_mean(planned_);
  if (initial_sample_count_ + get_rendered_sample_count() < kMinCompletedFraction * mean_count) {
    scheduler_.finish();
  }
  const double count_per_launch = full_launch_.path_count / static_cast<double>(film_.sums.size());
  IterationBudget budget{std::clamp(kLaunchesPerIteration * count_per_launch,
                                    kMinGrowth * mean_count, kMaxGrowth * mean_count),
                         INFINITY, limits_.sample_count};
  if (limits_.noise) {
    const double error = estimate_error(film_, planned_);
    const double max_error = square(*limits_.noise);
    if (error <= max_error) return std::nullopt;
    budget.error_reduction = error - kTargetErrorFraction * max_error;
    predicted_sample_count_ =
        std::min<double>(mean_count * error / max_error, limits_.sample_count);
  }
  if (limits_.seconds) {
    // An iteration that the time limit truncates would undersample the low-variance blocks.
    const double total = get_rendered_sample_count() * *limits_.seconds / stopwatch_.get_seconds();
    const double remaining = initial_sample_count_ + total - mean_count;
    budget.mean_sample_count =
        std::min(budget.mean_sample_count, std::max(0.8 * remaining, count_per_launch));
  }
  return budget;
}

std::optional<double> estimate_noise(const Film& film) {
  if (film.is_light_missing) return std::nullopt;
  const auto has_variance = [](const FilmBlock& block) { return block.variance_weight > 0; };
  if (film.blocks.empty() || !std::ranges::all_of(film.blocks, has_variance)) return std::nullopt;
  return std::sqrt(estimate_error(film, get_sample_counts(film)));
}

}  // namespace tiletrace
