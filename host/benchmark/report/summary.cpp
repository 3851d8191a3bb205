#include "host/benchmark/report/summary.h"

#include <algorithm>
#include <cmath>

namespace tiletrace {
namespace {

// Both factors assume a normal distribution.
constexpr double kStddevPerMad = 1.4826;
constexpr double kMedianErrorPerMeanError = 1.2533;

double sort_and_get_median(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double estimate_median_error(const Summary& summary) {
  return kMedianErrorPerMeanError * summary.robust_stddev / std::sqrt(summary.count);
}

}  // namespace

Summary summarize(std::vector<double> values) {
  if (values.empty()) return {};
  const double median = sort_and_get_median(values);
  Summary summary{median, 0, values.front(), values.back(), values.size()};
  for (double& value : values) value = std::abs(value - median);
  summary.robust_stddev = kStddevPerMad * sort_and_get_median(values);
  return summary;
}

bool is_significantly_greater(const Summary& a, const Summary& b, double margin) {
  const double noise_threshold = 3 * std::hypot(estimate_median_error(a), estimate_median_error(b));
  return a.median - b.median > std::max(margin * b.median, noise_threshold);
}

}  // namespace tiletrace
