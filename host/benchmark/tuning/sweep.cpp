#include "host/benchmark/tuning/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "host/benchmark/tuning/precompile.h"
#include "host/benchmark/tuning/timer.h"
#include "host/device/tuning_cache.h"
#include "host/device/versions.h"
#include "host/engine/frame_options.h"
#include "host/support/hash.h"
#include "host/support/text.h"

namespace tiletrace::tuning {
namespace {

namespace fs = std::filesystem;

// A sweep's measurements, stored in the state directory so that the same command can resume. Each
// line has a row index and a measurement. The file name includes the format version.
class Journal {
 public:
  // `fingerprint` covers everything that the timings depend on.
  Journal(std::string_view fingerprint, bool restart, const Listener& listener) {
    if (const fs::path directory = get_state_directory("sweeps"); !directory.empty()) {
      path_ = directory / ("v1-" + hash_to_hex(fingerprint) + ".txt");
      std::error_code ignored;
      fs::create_directories(directory, ignored);
      file_.open(path_, restart ? std::ios::trunc : std::ios::app);
    }
    if (file_.is_open()) return;
    listener.log_message("note", "resuming is disabled: cannot write to XDG_STATE_HOME or HOME");
    path_.clear();
  }

  // Adds the stored runs to `rows`, up to `repeat_count` per row.
  void restore_runs(std::vector<Row>& rows, size_t repeat_count) const {
    std::ifstream file(path_);
    for (std::string line; std::getline(file, line);) {
      std::string_view remaining = line;
      const std::optional<int64_t> row_index = parse_integer(consume_word(remaining));
      std::optional<Measurement> measurement = parse_measurement(remaining);
      if (!row_index || !measurement || static_cast<size_t>(*row_index) >= rows.size()) continue;
      Row& row = rows[*row_index];
      if (!row.has_failed() && row.runs.size() < repeat_count) row.add_run(std::move(*measurement));
    }
  }

  // Stores the last run of `row`.
  void append_run(size_t row_index, const Row& row) {
    Measurement last = row.runs.back();
    last.compile_seconds = row.compile_seconds;
    // The leading newline terminates any partial line from a killed process.
    file_ << '\n' << row_index << ' ' << serialize_measurement(last) << std::flush;
  }

  void remove_file() const {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

 private:
  fs::path path_;  // empty if the journal is not writable
  std::ofstream file_;
};

Grid make_default_grid(const DeviceInfo& device) {
  using S = LaunchSettings;
  if (!device.is_gpu) return {{&S::tile_size, {16, 32, 64, 128}}, {&S::stream_count, {1, 2, 4}}};
  return {{&S::max_registers, {kDefaultValue, 48, 64, 80, 96, 128}},
          {&S::block_size, {32, 64, 128, 256, 512}}};
}

// Ignores the tuning cache, so that `tune` does not change a sweep's reference.
LaunchSettings get_default_settings(const NamedScene& scene) {
  return apply_overrides({}, add_environment_overrides(scene.config.options.launch));
}

// The reference image's hash covers the scene's files and options.
std::string make_fingerprint(const Results& results, const std::vector<Measurement>& references,
                             const SweepOptions& options) {
  std::string text = fmt::format("{} {} {} {} {}\n", results.device.name, results.device.driver,
                                 get_kernel_version(results.device), options.whole_process,
                                 options.timeout_seconds.value_or(0));
  for (const Measurement& run : references)
    text += fmt::format("{} {} {}\n", run.image_hash, run.sample_count, run.max_bounces);
  for (const Row& row : results.rows) text += format_settings(row.settings) + '\n';
  return text;
}

// Only loaded scenes report their features, which select the kernel variants.
std::vector<Measurement> query_scene_features(const Workload& workload, Listener listener) {
  listener.log_message = [](std::string_view, std::string_view) {};
  RenderTimer timer(workload, RenderTimer::Mode::LoadedScenes, listener);
  std::vector<Measurement> scenes;
  scenes.reserve(workload.scenes.size());
  for (size_t i = 0; i < workload.scenes.size(); ++i)
    scenes.push_back(timer.measure_reference({i, {}, 1}));
  return scenes;
}

void add_rows(Results& results, const Workload& workload, const Grid& grid) {
  for (size_t i = 0; i < workload.scenes.size(); ++i) {
    const LaunchSettings defaults = get_default_settings(workload.scenes[i]);
    const std::vector<LaunchSettings> combinations = enumerate_combinations(grid, defaults);
    if (std::ranges::count(combinations, defaults) == 0) {
      results.rows.push_back({i, defaults, /*is_default=*/true, /*in_grid=*/false});
    }
    for (const LaunchSettings& settings : combinations) {
      results.rows.push_back({i, settings, settings == defaults});
    }
  }
}

size_t count_remaining_runs(std::span<const Row> rows, size_t repeat_count) {
  size_t count = 0;
  for (const Row& row : rows) count += row.has_failed() ? 0 : repeat_count - row.runs.size();
  return count;
}

void compile_rows(Results& results, const Workload& workload,
                  const std::vector<Measurement>& references, size_t repeat_count,
                  const Listener& listener) {
  std::vector<LaunchSettings> requested;
  for (const Row& row : results.rows) {
    if (count_remaining_runs({&row, 1}, repeat_count) > 0) requested.push_back(row.settings);
  }
  const auto scenes = results.whole_process ? query_scene_features(workload, listener) : references;
  CompileTimes times =
      precompile_kernels(workload.get_device(), scenes, requested, INFINITY, listener);
  for (Row& row : results.rows) {
    row.compile_seconds = std::max(row.compile_seconds, times[make_compile_key(row.settings)]);
  }
}

// Each iteration times every row once, so that drift in the device's speed affects all equally.
void measure_rows(std::vector<Row>& rows, RenderTimer& timer, Journal& journal,
                  const std::vector<Measurement>& references, const SweepOptions& options,
                  const Listener& listener) {
  const size_t total_count = count_remaining_runs(rows, options.repeat_count);
  double completed_count = 0;
  for (size_t iteration = 0; iteration < options.repeat_count; ++iteration) {
    for (size_t i = 0; i < rows.size(); ++i) {
      Row& row = rows[i];
      if (row.has_failed() || row.runs.size() > iteration) continue;
      const Measurement& reference = references[row.scene_index];
      // One tile per launch, or unoptimized code, can be dozens of times slower than the default.
      const double timeout = options.timeout_seconds.value_or(60 + 100 * reference.seconds);
      row.add_run(timer.measure({row.scene_index, row.settings}, timeout), reference.image_hash);
      journal.append_run(i, row);
      completed_count += row.has_failed() ? options.repeat_count - iteration : 1;
      listener.report_progress(completed_count / total_count, "timing");
    }
  }
}

}  // namespace

Results run_sweep(const Workload& workload, SweepOptions options, const Listener& listener) {
  using enum RenderTimer::Mode;
  Results results{"sweep", options.whole_process};
  RenderTimer timer(workload, options.whole_process ? ProcessesWithOverrides : LoadedScenes,
                    listener);
  std::vector<Measurement> references;
  for (const NamedScene& scene : workload.scenes) {
    if (options.whole_process && get_sampling_limits(scene.config.options).is_adaptive()) {
      throw UsageError("--whole-process cannot be combined with --time-limit or --noise-threshold");
    }
    references.push_back(timer.measure_reference({references.size(), get_default_settings(scene)}));
    results.scenes.push_back(scene.name);
  }
  results.device = references.front().device;
  if (options.grid.empty()) options.grid = make_default_grid(results.device);
  if (!results.device.is_gpu) remove_gpu_axes(options.grid, listener);
  add_rows(results, workload, options.grid);

  const size_t repeat_count = options.repeat_count;
  Journal journal(make_fingerprint(results, references, options), options.restart, listener);
  journal.restore_runs(results.rows, repeat_count);
  const size_t total_count = results.rows.size() * repeat_count;
  if (const size_t count = count_remaining_runs(results.rows, repeat_count); count < total_count) {
    constexpr const char* kNote = "resuming with {} of {} renders left; --restart starts again";
    listener.log_message("note", fmt::format(kNote, count, total_count));
  }
  try {
    if (results.device.is_gpu) compile_rows(results, workload, references, repeat_count, listener);
    measure_rows(results.rows, timer, journal, references, options, listener);
    journal.remove_file();
  } catch (const Interrupted&) {
    results.is_complete = false;
  }
  return results;
}

}  // namespace tiletrace::tuning
