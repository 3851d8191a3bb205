// Times an experiment repeatedly, verifies its output, and records the rate.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "host/benchmark/report/summary.h"

namespace tiletrace {

// The denominator of a row's relative rate, in the row's unit.
struct ReferenceRate {
  std::string name;
  double value = 0;  // 0 for none
  bool is_theoretical = false;
};

struct ProbeRow {
  std::string name;
  std::string unit;
  ReferenceRate reference;
  size_t working_set_bytes = 0;  // nonzero for a row of a working set sweep
};

struct ProbeMeasurement {
  std::string test;
  bool is_gpu = false;
  ProbeRow row;
  Summary rate;
};

struct Experiment {
  double work = 0;              // per run; work per second is in the row's unit
  std::function<double()> run;  // returns the elapsed seconds
  std::function<bool()> check;  // verifies the last run's output
};

// Converts a count to billions.
constexpr double kGiga = 1e-9;

// Verifies a strided sample of `count` results, including the first and the last.
bool verify_sample(uint32_t count, const std::function<bool(uint32_t)>& is_correct);

class Harness {
 public:
  // Sets the test and device of subsequent rows.
  void begin_test(std::string_view test, bool is_gpu);

  // Throws Error if the check fails.
  Summary measure(const ProbeRow& row, const Experiment& experiment);
  // Adds a row that is `factor` times a measured rate.
  void add_derived_row(const ProbeRow& row, const Summary& rate, double factor);

  // Searches the current device's rows. The value is 0 if that row has not been measured.
  ReferenceRate find_reference(std::string_view test, std::string_view row) const;

  const std::vector<ProbeMeasurement>& get_measurements() const { return measurements_; }

 private:
  std::string test_;
  bool is_gpu_ = false;
  std::vector<ProbeMeasurement> measurements_;
};

}  // namespace tiletrace
