// Microbenchmarks that measure the attainable throughput of the GPU and the CPU.
#pragma once

#include "host/benchmark/probe/harness.h"
#include "host/benchmark/report/table.h"
#include "host/engine/render_engine.h"

namespace tiletrace {

constexpr int kProbedBlockSizes[] = {32, 64, 128, 256, 512, 1024};

// The attributes of a path-tracing kernel at its built-in register limit.
struct ProbedKernel {
  std::vector<NamedCell> attributes;
  std::vector<double> occupancy;  // for each of kProbedBlockSizes; 0 if the size is invalid
};

struct ProbeReport {
  std::string gpu;  // empty without a GPU
  std::string cpu;
  std::vector<std::string> notes;  // such as why tests were skipped
  std::vector<NamedCell> properties;
  std::vector<ProbedKernel> kernels;
  std::vector<NamedCell> scene;
  std::vector<ProbeMeasurement> measurements;
  double seconds = 0;
};

struct ProbeRequest {
  std::vector<std::string> tests;
  LaunchOverrides launch;
  RenderEngine* engine = nullptr;  // for the "scene" test; loaded, but not yet built
};

// In execution order.
std::vector<std::string> list_probe_tests();
std::string format_probe_test_list();

// Parses the value of --tests, ignoring case. Throws UsageError.
std::vector<std::string> parse_test_names(std::string_view list);

// `progress` receives the completed fraction and the name of the next test.
ProbeReport run_probe(RenderContext& context, const ProbeRequest& request,
                      const std::function<void(double, std::string_view)>& progress);

}  // namespace tiletrace
