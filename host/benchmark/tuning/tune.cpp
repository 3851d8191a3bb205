#include "host/benchmark/tuning/tune.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/benchmark/tuning/precompile.h"
#include "host/benchmark/tuning/search.h"
#include "host/benchmark/tuning/timer.h"
#include "host/device/tuning_cache.h"

namespace tiletrace::tuning {
namespace {

// The target number of timings of all scenes, at the built-in settings' speed.
constexpr double kTrialsPerBudget = 150;
// The fraction of the budget by which compilation must end.
constexpr double kCompileDeadline = 0.5;

// The most promising values are first, because the budget can expire before the last.
Grid make_search_grid(const Grid& overrides, const DeviceInfo& device) {
  using S = LaunchSettings;
  Grid grid{{&S::opt_level, {kDefaultValue, 2, 1}},
            {&S::max_registers, {kDefaultValue, 64, 80, 96, 128, 72, 56, 48, 168}},
            {&S::block_size, {kDefaultValue, 64, 128, 256, 32, 512, 1024}},
            {&S::stream_count, {kDefaultValue, 3, 4, 1}},
            {&S::tile_size, {kDefaultValue, 32, 16, 128}}};
  std::erase_if(grid, [&](const Axis& axis) {
    return (!device.is_gpu && !applies_to_cpu(axis.member)) ||
           std::ranges::count(overrides, axis.member, &Axis::member) != 0;
  });
  grid.insert(grid.begin(), overrides.begin(), overrides.end());
  return grid;
}

// Increases the request's resolution and then its sample count, up to their configured values,
// while the render takes less than `seconds`. Returns the final measurement.
Measurement calibrate_request(RenderTimer& timer, Request& request, double seconds) {
  while (true) {
    Measurement reference = timer.measure_reference(request);
    const double scale = std::min(seconds / reference.seconds, 8.0);
    const uint32_t sample_count =
        std::min<double>(request.sample_count * scale, reference.configured_sample_count);
    if (request.downscale_factor > 1 && scale > 2) {
      request.downscale_factor /= 2;
    } else if (request.downscale_factor == 1 && scale > 1.3 &&
               sample_count > request.sample_count) {
      request.sample_count = sample_count;
    } else {
      return reference;
    }
  }
}

// Returns each scene's seconds, or an empty vector if a scene fails.
std::vector<double> measure_scenes(std::vector<Row>& rows, RenderTimer& timer,
                                   std::span<const Request> requests,
                                   std::span<const Measurement> references,
                                   const LaunchSettings& settings, double compile_seconds) {
  std::vector<double> seconds;
  for (Request request : requests) {
    request.launch = settings;
    const Measurement& reference = references[request.scene_index];
    auto row = std::ranges::find_if(rows, [&](const Row& other) {
      return other.scene_index == request.scene_index && other.settings == settings;
    });
    if (row == rows.end())
      row = rows.insert(row, Row{request.scene_index, settings, settings == LaunchSettings()});
    if (row->has_failed()) return {};
    row->compile_seconds = std::max(row->compile_seconds, compile_seconds);
    row->add_run(timer.measure(request, 3 + 10 * reference.seconds), reference.image_hash);
    if (row->has_failed()) return {};
    seconds.push_back(row->runs.back().seconds);
  }
  return seconds;
}

std::string format_search_result(const SearchResult& result) {
  if (result.best_settings == LaunchSettings())
    return "Keeping the built-in settings: no others were significantly faster.";
  return fmt::format("The best settings take {:.1f}% less time than the built-in settings: {}",
                     100 * (1 - result.time_ratio), format_settings(result.best_settings));
}

}  // namespace

Results run_tune(const Workload& workload, TuneOptions options, const Listener& listener) {
  const Stopwatch stopwatch;
  Results results{"tune"};
  RenderTimer timer(workload, RenderTimer::Mode::LoadedScenes, listener);
  const double trial_seconds = options.budget_seconds / kTrialsPerBudget / workload.scenes.size();
  std::vector<Request> requests;
  std::vector<Measurement> references;
  for (const NamedScene& scene : workload.scenes) {
    requests.push_back({.scene_index = requests.size(), .sample_count = 1, .downscale_factor = 8});
    references.push_back(calibrate_request(timer, requests.back(), trial_seconds));
    results.scenes.push_back(scene.name);
  }
  results.device = references.front().device;
  const std::filesystem::path file = options.save ? prepare_tuning_file(results.device) : "";
  if (!results.device.is_gpu) remove_gpu_axes(options.grid, listener);
  const Grid grid = make_search_grid(options.grid, results.device);

  Grid kernel_axes = grid;
  std::erase_if(kernel_axes, [](const Axis& axis) { return applies_to_cpu(axis.member); });
  const CompileTimes compile_times = precompile_kernels(
      workload.get_device(), references, enumerate_combinations(kernel_axes, {}),
      kCompileDeadline * options.budget_seconds - stopwatch.get_seconds(), listener);
  bool has_skipped = false;
  const auto get_budget_fraction = [&] { return stopwatch.get_seconds() / options.budget_seconds; };
  const auto measure_seconds = [&](const LaunchSettings& settings) {
    listener.report_progress(get_budget_fraction(), "tuning");
    const auto entry = compile_times.find(make_compile_key(settings));
    has_skipped |= entry == compile_times.end();
    if (entry == compile_times.end()) return std::vector<double>();
    return measure_scenes(results.rows, timer, requests, references, settings, entry->second);
  };
  const SearchResult result = search_settings(grid, {measure_seconds, get_budget_fraction});

  if (has_skipped || result.budget_exhausted) {
    results.findings.emplace_back("Not all settings were tried; a larger --budget allows more.");
  }
  results.findings.push_back(format_search_result(result));
  if (options.save) {
    save_tuning(file, result.best_settings);
    results.findings.push_back("Saved in " + file.string());
  }
  return results;
}

}  // namespace tiletrace::tuning
