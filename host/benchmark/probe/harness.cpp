#include "host/benchmark/probe/harness.h"

#include "host/support/error.h"

namespace tiletrace {
namespace {

constexpr size_t kMinRunCount = 5;
constexpr size_t kMaxRunCount = 21;
constexpr double kTargetSeconds = 0.1;
constexpr uint32_t kVerifiedResultCount = 128;

}  // namespace

bool verify_sample(uint32_t count, const std::function<bool(uint32_t)>& is_correct) {
  const uint32_t stride = count / kVerifiedResultCount | 1;  // odd, to cover every lane
  for (uint32_t i = 0; i < count; i += stride) {
    if (!is_correct(i)) return false;
  }
  return is_correct(count - 1);
}

void Harness::begin_test(std::string_view test, bool is_gpu) {
  test_ = test;
  is_gpu_ = is_gpu;
}

Summary Harness::measure(const ProbeRow& row, const Experiment& experiment) {
  experiment.run();  // warm-up
  std::vector<double> rates;
  double elapsed_seconds = 0;
  while (rates.size() < kMinRunCount ||
         (rates.size() < kMaxRunCount && elapsed_seconds < kTargetSeconds)) {
    const double seconds = experiment.run();
    elapsed_seconds += seconds;
    rates.push_back(experiment.work / seconds);
  }
  if (!experiment.check()) {
    throw Error(test_ + ", " + row.name + ": the " + (is_gpu_ ? "GPU" : "CPU") +
                " computed an incorrect result");
  }
  measurements_.push_back({test_, is_gpu_, row, summarize(rates)});
  return measurements_.back().rate;
}

void Harness::add_derived_row(const ProbeRow& row, const Summary& rate, double factor) {
  const Summary scaled{rate.median * factor, rate.robust_stddev * factor, rate.min * factor,
                       rate.max * factor, rate.count};
  measurements_.push_back({test_, is_gpu_, row, scaled});
}

ReferenceRate Harness::find_reference(std::string_view test, std::string_view row) const {
  for (const ProbeMeasurement& entry : measurements_) {
    if (entry.is_gpu != is_gpu_ || entry.test != test || entry.row.name != row) continue;
    return {entry.test + ", " + entry.row.name, entry.rate.median};
  }
  return {};
}

}  // namespace tiletrace
