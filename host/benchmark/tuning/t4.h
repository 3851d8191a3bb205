// Results as JSON, in the T4 auto-tuning results format 1.0.0 that Kernel Tuner writes.
#pragma once

#include "host/benchmark/tuning/bench.h"

namespace tiletrace::tuning {

// The value of T4's `invalidity` key.
const char* get_t4_invalidity(MeasurementStatus status);

std::string format_t4_json(const Results& results);

// Reads the output of `bench --json`. Throws Error.
Baseline read_baseline(const std::filesystem::path& path);

}  // namespace tiletrace::tuning
