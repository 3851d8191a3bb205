// tiletrace sweep
#include "host/benchmark/tuning/sweep.h"

#include <algorithm>

#include "tools/timing_output.h"

namespace tiletrace {
namespace {

using namespace tuning;

int run_command(const Arguments& arguments) {
  std::vector<OptionArgument> render_options = arguments.render_options;
  SweepOptions options{extract_grid(render_options)};
  options.repeat_count =
      arguments.parse_value("repeats", parse_count, 1, 100'000).value_or(options.repeat_count);
  options.whole_process = arguments.get_value("whole-process") == "true";
  options.restart = arguments.get_value("restart") == "true";
  options.timeout_seconds = arguments.parse_value("timeout", parse_number, 0.001F, 1e6F);
  const Workload workload = make_workload(arguments.inputs, render_options);

  TimingOutput output(arguments, workload);
  const Results results = run_sweep(workload, options, output.make_listener());
  output.finish(results);
  if (!results.is_complete) throw Error("interrupted; the same command resumes the sweep");
  if (std::ranges::none_of(results.rows, &Row::is_timed)) throw Error("every combination failed");
  for (const Row& row : results.rows) {
    if (row.runs.back().status == ImageMismatch)
      throw Error("a combination rendered an image that differs from the default");
  }
  return 0;
}

}  // namespace

Command make_sweep_command() {
  const std::vector<OptionSpec> options{
      {"repeats", "N", "Timed renders of each combination (default: 3)"},
      {"whole-process", "", "Time a new process for each render, set by environment variables"},
      {"timeout", "SECONDS", "Timeout per render (default: 60 + 100 x the default time)"},
      {"restart", "", "Do not resume an interrupted sweep"}};
  const char* help = "Time every combination of launch settings, as in --block-size 64,256";
  return {"sweep", help, run_command, {"SCENE", 1}, add_report_options(options), true};
}

}  // namespace tiletrace
