// Robust statistics of repeated timings.
#pragma once

#include <cstddef>
#include <vector>

namespace tiletrace {

struct Summary {
  double median = 0;
  // The standard deviation, estimated from the median absolute deviation (MAD) to ignore outliers.
  double robust_stddev = 0;
  double min = 0;
  double max = 0;
  size_t count = 0;

  double get_relative_stddev() const { return median > 0 ? robust_stddev / median : 0; }
};

// All zero if there are no values.
Summary summarize(std::vector<double> values);

// Whether a.median exceeds b.median by more than both the fraction `margin` and three standard
// errors.
bool is_significantly_greater(const Summary& a, const Summary& b, double margin);

}  // namespace tiletrace
