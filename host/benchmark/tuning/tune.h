// Finds the fastest launch settings for some scenes within a time budget, and saves them.
#pragma once

#include "host/benchmark/tuning/grid.h"
#include "host/benchmark/tuning/results.h"

namespace tiletrace::tuning {

struct TuneOptions {
  Grid grid;                   // overrides the default values of these axes
  double budget_seconds = 30;  // includes loading and compilation
  bool save = true;
};

Results run_tune(const Workload& workload, TuneOptions options, const Listener& listener);

}  // namespace tiletrace::tuning
