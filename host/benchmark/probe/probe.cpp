#include "host/benchmark/probe/probe.h"

#include <algorithm>

#include "host/benchmark/probe/microbenchmarks.h"
#include "host/support/error.h"
#include "host/support/stopwatch.h"
#include "host/support/text.h"
#include "host/support/value_parser.h"

#ifdef TILETRACE_HAS_CUDA
#include "host/benchmark/probe/cuda_probe.h"
#define WITH_CUDA(function) function
#else
#define WITH_CUDA(function) nullptr
#endif

namespace tiletrace {
namespace {

struct Test {
  std::string_view name;
  void (*run_on_gpu)(GpuProbe&) = nullptr;
  void (*run_on_cpu)(Harness&) = nullptr;
};

// "device" and "scene" fill other parts of the report, and run_probe calls them directly.
const Test kTests[] = {
    {"device"},
    {"fma", WITH_CUDA(probe_fma)},
    {"fetch", WITH_CUDA(probe_fetches)},
    {"memory", WITH_CUDA(probe_global_memory)},
    {"transfer", WITH_CUDA(probe_transfers)},
    {"chase", WITH_CUDA(probe_chase), probe_chase},
    {"atomics", WITH_CUDA(probe_atomics)},
    {"queue", WITH_CUDA(probe_queue)},
    {"convolution", WITH_CUDA(probe_convolution), probe_convolution},
    {"scene"},
};

bool is_requested(const ProbeRequest& request, std::string_view test) {
  return std::ranges::find(request.tests, test) != request.tests.end();
}

}  // namespace

std::vector<std::string> list_probe_tests() {
  std::vector<std::string> names;
  for (const Test& test : kTests) names.emplace_back(test.name);
  return names;
}

std::string format_probe_test_list() { return join_names(kTests, &Test::name); }

std::vector<std::string> parse_test_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view token : split_list(list)) names.push_back(to_lowercase(token));
  const auto is_known = [](auto& name) { return std::ranges::count(kTests, name, &Test::name); };
  if (names.empty() || !std::ranges::all_of(names, is_known)) {
    throw UsageError("--tests: expected some of " + format_probe_test_list() + ", not " +
                     quote_excerpt(list));
  }
  return names;
}

ProbeReport run_probe(RenderContext& context, const ProbeRequest& request,
                      const std::function<void(double, std::string_view)>& progress) {
  const Stopwatch stopwatch;
  const DeviceInfo& device = context.get_device().get_info();
  ProbeReport report{device.is_gpu ? device.name : "", open_cpu_device()->get_info().name};
  if (!device.is_gpu) {
    const std::string& reason = context.get_fallback_reason();
    report.notes.push_back("Skipped the GPU tests: " + (reason.empty() ? "--device=cpu" : reason) +
                           ".");
  }
  context.resolve_launch_settings(
      request.launch, [&report](const std::string& note) { report.notes.push_back(note); });

  Harness harness;
  const auto run_tests = [&](bool is_gpu, const auto& run) {
    for (const Test& test : kTests) {
      if (!is_requested(request, test.name)) continue;
      const double fraction = static_cast<double>(&test - kTests) / std::size(kTests);
      progress(device.is_gpu ? (fraction + (is_gpu ? 0 : 1)) / 2 : fraction, test.name);
      harness.begin_test(test.name, is_gpu);
      run(test);
    }
  };
#ifdef TILETRACE_HAS_CUDA
  if (device.is_gpu) {
    GpuProbe gpu(device.gpu_index, harness);
    if (is_requested(request, "device")) query_device_properties(gpu, report);
    run_tests(true, [&gpu](const Test& test) {
      if (test.run_on_gpu != nullptr) test.run_on_gpu(gpu);
    });
  }
#endif
  run_tests(false, [&harness](const Test& test) {
    if (test.run_on_cpu != nullptr) test.run_on_cpu(harness);
  });
  if (request.engine != nullptr) {
    harness.begin_test("scene", device.is_gpu);
    report.scene = probe_scene(harness, *request.engine, device.is_gpu);
  }
  report.measurements = harness.get_measurements();
  report.seconds = stopwatch.get_seconds();
  return report;
}

}  // namespace tiletrace
