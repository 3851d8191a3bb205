// Times every combination of some launch settings.
#pragma once

#include "host/benchmark/tuning/grid.h"
#include "host/benchmark/tuning/results.h"

namespace tiletrace::tuning {

struct SweepOptions {
  Grid grid;  // the device's default grid
  uint32_t repeat_count = 3;
  bool whole_process = false;
  bool restart = false;
  std::optional<double> timeout_seconds;  // per render
};

// After SIGINT or SIGTERM the results are incomplete, and an identical call resumes the sweep.
Results run_sweep(const Workload& workload, SweepOptions options, const Listener& listener);

}  // namespace tiletrace::tuning
