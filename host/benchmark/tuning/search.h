// The search algorithm of `tune`: coordinate descent with successive elimination on each axis,
// followed by validation of the finalists against the built-in settings.
#pragma once

#include "host/benchmark/tuning/grid.h"

namespace tiletrace::tuning {

struct SearchContext {
  // Returns each scene's render time, or an empty vector if the settings are invalid.
  std::function<std::vector<double>(const LaunchSettings&)> measure_seconds;
  // Returns the elapsed fraction of the time budget.
  std::function<double()> get_budget_fraction;
};

struct SearchResult {
  LaunchSettings best_settings;  // built-in, unless others are significantly faster
  double time_ratio = 1;         // best over built-in; geometric mean over the scenes
  bool budget_exhausted = false;
};

// Starts from the first value of each axis.
SearchResult search_settings(const Grid& grid, const SearchContext& context);

}  // namespace tiletrace::tuning
