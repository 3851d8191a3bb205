// Times `tiletrace render` processes, and compares the results with a baseline.
#pragma once

#include <cmath>

#include "host/benchmark/tuning/results.h"
#include "host/benchmark/tuning/workload.h"

namespace tiletrace::tuning {

struct BenchOptions {
  uint32_t warm_up_count = 1;
  uint32_t repeat_count = 5;
  double timeout_seconds = INFINITY;  // per render
};

// Returns one row per scene.
Results run_bench(const Workload& workload, const BenchOptions& options, const Listener& listener);

struct Baseline {
  struct Scene {
    std::string name;
    std::string frame_settings;
    Summary process_time, render_time;  // in milliseconds
  };
  std::string device;
  std::vector<Scene> scenes;
};

// Adds a finding for each scene. Returns false if no scene matches the baseline, or if one is
// slower by more than both the fraction `tolerance` and the measurement noise.
bool compare_with_baseline(Results& results, const Baseline& baseline, double tolerance);

}  // namespace tiletrace::tuning
