#include "host/benchmark/tuning/bench.h"

#include <fmt/core.h>

#include "host/benchmark/tuning/timer.h"

namespace tiletrace::tuning {
namespace {

// The baseline may have run in another working directory, so without an exact match this accepts a
// unique scene whose path is a suffix of `name`, or the reverse.
const Baseline::Scene* find_scene(const Baseline& baseline, const std::string& name) {
  const auto normalize = [](const std::string& path) {
    return "/" + std::filesystem::path(path).lexically_normal().string();
  };
  const std::string requested = normalize(name);
  std::vector<const Baseline::Scene*> matches;
  for (const Baseline::Scene& scene : baseline.scenes) {
    const std::string path = normalize(scene.name);
    if (path == requested) return &scene;
    if (path.ends_with(requested) || requested.ends_with(path)) matches.push_back(&scene);
  }
  return matches.size() == 1 ? matches.front() : nullptr;
}

}  // namespace

Results run_bench(const Workload& workload, const BenchOptions& options, const Listener& listener) {
  Results results{"bench", true};
  for (const NamedScene& scene : workload.scenes) {
    results.rows.push_back({results.scenes.size()});
    results.scenes.push_back(scene.name);
  }
  RenderTimer timer(workload, RenderTimer::Mode::ProcessesWithUserSettings, listener);
  const uint32_t iteration_count = options.warm_up_count + options.repeat_count;
  for (uint32_t iteration = 0; iteration < iteration_count; ++iteration) {
    for (Row& row : results.rows) {
      if (row.has_failed()) continue;
      const Measurement run = timer.measure({row.scene_index}, options.timeout_seconds);
      if (run.status == ExceedsLimits) throw UsageError(run.reason);
      if (iteration >= options.warm_up_count || !run.is_correct()) row.add_run(run);
      if (run.is_correct()) {
        results.device = run.device;
        row.settings = run.applied_settings;
      }
      const double run_count = iteration * results.rows.size() + row.scene_index + 1;
      listener.report_progress(run_count / (iteration_count * results.rows.size()), "timing");
    }
  }
  if (results.device.name.empty()) throw Error(results.rows.front().runs.back().reason);
  return results;
}

bool compare_with_baseline(Results& results, const Baseline& baseline, double tolerance) {
  if (baseline.device != results.device.name) {
    results.findings.push_back("The baseline ran on " + baseline.device + ".");
  }
  bool has_compared = false;
  bool has_regression = false;
  const auto compare_times = [&](const Summary& current, const Summary& previous) {
    const bool is_slower = is_significantly_greater(current, previous, tolerance);
    const bool is_faster = is_significantly_greater(previous, current, tolerance);
    has_compared = true;
    has_regression |= is_slower;
    return fmt::format("{:+.1f}% ({})", 100 * (current.median / previous.median - 1),
                       is_slower ? "SLOWER" : (is_faster ? "faster" : "no significant change"));
  };
  for (const Row& row : results.rows) {
    if (!row.is_timed()) continue;
    const std::string& name = results.scenes[row.scene_index];
    const Baseline::Scene* scene = find_scene(baseline, name);
    std::string& finding = results.findings.emplace_back(name + " against the baseline: ");
    if (scene == nullptr) {
      finding += "no matching scene";
    } else if (scene->frame_settings != format_frame_settings(row.runs.back())) {
      finding += "not compared, because the baseline used " + scene->frame_settings;
    } else {
      finding +=
          "whole process " + compare_times(row.summarize_metric("time"), scene->process_time);
      finding +=
          ", render " + compare_times(row.summarize_metric("render_time"), scene->render_time);
    }
  }
  if (!has_compared) results.findings.emplace_back("No scene could be compared with the baseline.");
  return has_compared && !has_regression;
}

}  // namespace tiletrace::tuning
