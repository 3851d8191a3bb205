// The results of `bench`, `sweep` and `tune`.
#pragma once

#include "host/benchmark/report/summary.h"
#include "host/benchmark/tuning/measurement.h"

namespace tiletrace::tuning {

// One quantity, with a value for each run of a row.
struct Metric {
  std::string name;
  std::string unit;
  std::vector<double> values;
};

// The runs of one scene with one set of launch settings.
struct Row {
  size_t scene_index = 0;
  LaunchSettings settings;
  bool is_default = false;
  bool in_grid = true;
  double compile_seconds = 0;
  std::vector<Measurement> runs;  // only the last can be a failure

  // The run fails if its image hash differs from a non-empty `reference_hash`.
  void add_run(Measurement run, std::string_view reference_hash = "");

  bool has_failed() const { return !runs.empty() && !runs.back().is_correct(); }
  bool is_timed() const { return !runs.empty() && runs.back().is_correct(); }

  // The remaining methods require is_timed().
  // "time" is first. Phase times and memory are per run only if `whole_process` is true.
  std::vector<Metric> collect_metrics(bool whole_process) const;
  Summary summarize_metric(std::string_view name) const;
  double get_median(std::string_view name) const { return summarize_metric(name).median; }
  // The maximum registers and local bytes, and the minimum occupancy, over all kernels.
  KernelReport get_worst_kernel_attributes() const;
};

struct Results {
  std::string command;
  bool whole_process = false;
  bool is_complete = true;
  DeviceInfo device;
  std::vector<std::string> scenes;
  std::vector<Row> rows;
  std::vector<std::string> findings;  // conclusions, printed after the tables

  // Returns the scene's timed rows, fastest first.
  std::vector<const Row*> rank_rows(size_t scene_index) const;
};

}  // namespace tiletrace::tuning
