// tiletrace bench
#include "host/benchmark/tuning/bench.h"

#include <algorithm>

#include "host/benchmark/tuning/t4.h"
#include "tools/timing_output.h"

namespace tiletrace {
namespace {

using namespace tuning;

int run_command(const Arguments& arguments) {
  BenchOptions options;
  options.warm_up_count =
      arguments.parse_value("warm-up", parse_count, 0, 1000).value_or(options.warm_up_count);
  options.repeat_count =
      arguments.parse_value("repeats", parse_count, 1, 100'000).value_or(options.repeat_count);
  options.timeout_seconds =
      arguments.parse_value("timeout", parse_number, 0.001F, 1e6F).value_or(INFINITY);
  const double tolerance =
      arguments.parse_value("tolerance", parse_number, 0, 1e6F).value_or(5) / 100;
  const Workload workload = make_workload(arguments.inputs, arguments.render_options);
  std::optional<Baseline> baseline;
  if (const auto file = arguments.get_value("baseline")) baseline = read_baseline(*file);

  TimingOutput output(arguments, workload);
  Results results = run_bench(workload, options, output.make_listener());
  const bool meets_baseline = !baseline || compare_with_baseline(results, *baseline, tolerance);
  output.finish(results);
  return meets_baseline && std::ranges::none_of(results.rows, &Row::has_failed) ? 0 : 1;
}

}  // namespace

Command make_bench_command() {
  const std::vector<OptionSpec> options{
      {"repeats", "N", "Timed renders of each scene (default: 5)"},
      {"warm-up", "N", "Untimed warm-up renders (default: 1)"},
      {"timeout", "SECONDS", "Timeout for each render"},
      {"baseline", "FILE", "Compare with a --json file; exit with status 1 if slower"},
      {"tolerance", "PERCENT", "Minimum slowdown to report, if above the noise (default: 5)"}};
  const char* help = "Time complete renders of scenes (default: the bundled scenes)";
  return {"bench", help, run_command, {"SCENE"}, add_report_options(options), true};
}

}  // namespace tiletrace
