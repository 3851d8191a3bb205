// Compiles kernels in parallel worker processes before timing starts. The results persist in the
// driver's disk cache.
#pragma once

#include "host/benchmark/tuning/measurement.h"
#include "host/benchmark/tuning/workload.h"

namespace tiletrace::tuning {

// Settings with equal keys run the same machine code. The key of the built-in settings is
// precompiled.
LaunchSettings make_compile_key(const LaunchSettings& settings);

// The compile time of each key, in seconds.
using CompileTimes = std::map<LaunchSettings, double>;

// Compiles `requested` in order, for the features of `scenes`, until the timeout. A failure is
// ignored here, because it recurs when those settings are timed. Throws Interrupted.
CompileTimes precompile_kernels(const DeviceChoice& device, const std::vector<Measurement>& scenes,
                                const std::vector<LaunchSettings>& requested,
                                double timeout_seconds, const Listener& listener);

}  // namespace tiletrace::tuning
