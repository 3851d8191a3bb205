#include "host/benchmark/tuning/results.h"

#include <algorithm>

namespace tiletrace::tuning {

void Row::add_run(Measurement run, std::string_view reference_hash) {
  if (run.is_correct() && !reference_hash.empty() && run.image_hash != reference_hash) {
    run = make_failure(ImageMismatch, "the image differs from that of the default settings");
  }
  // The maximum is the actual compile time; later runs load from the driver's cache.
  compile_seconds = std::max(compile_seconds, run.compile_seconds);
  runs.push_back(std::move(run));
}

std::vector<Metric> Row::collect_metrics(bool whole_process) const {
  std::vector<Metric> metrics;
  for (const Measurement& run : runs) {
    size_t metric_index = 0;
    const auto add_value = [&](const std::string& name, const char* unit, double value) {
      if (metric_index == metrics.size()) metrics.push_back({name, unit});
      metrics[metric_index++].values.push_back(value);
    };
    add_value("time", "ms", 1e3 * run.seconds);
    add_value("paths_per_second", "1/s", run.paths_per_second);
    add_value("rays_per_second", "1/s", run.rays_per_second);
    if (!whole_process) continue;
    for (const auto& [phase, time] : run.phases) add_value(phase + "_time", "ms", 1e3 * time);
    add_value("gpu_memory", "MB", run.gpu_bytes / 1e6);
    add_value("host_memory", "MB", run.host_bytes / 1e6);
  }
  return metrics;
}

Summary Row::summarize_metric(std::string_view name) const {
  const std::vector<Metric> metrics = collect_metrics(true);
  return summarize(std::ranges::find(metrics, name, &Metric::name)->values);
}

KernelReport Row::get_worst_kernel_attributes() const {
  KernelReport worst{.occupancy = 1};
  for (const KernelReport& kernel : runs.back().kernels) {
    worst.register_count = std::max(worst.register_count, kernel.register_count);
    worst.local_bytes = std::max(worst.local_bytes, kernel.local_bytes);
    worst.occupancy = std::min(worst.occupancy, kernel.occupancy);
  }
  return worst;
}

std::vector<const Row*> Results::rank_rows(size_t scene_index) const {
  std::vector<const Row*> ranked;
  for (const Row& row : rows) {
    if (row.scene_index == scene_index && row.is_timed()) ranked.push_back(&row);
  }
  std::ranges::stable_sort(ranked, {}, [](const Row* row) { return row->get_median("time"); });
  return ranked;
}

}  // namespace tiletrace::tuning
