// tiletrace tune
#include "host/benchmark/tuning/tune.h"

#include "tools/timing_output.h"

namespace tiletrace {
namespace {

using namespace tuning;

int run_command(const Arguments& arguments) {
  std::vector<OptionArgument> render_options = arguments.render_options;
  TuneOptions options{extract_grid(render_options)};
  options.budget_seconds =
      arguments.parse_value("budget", parse_number, 0.1F, 1e6F).value_or(options.budget_seconds);
  options.save = arguments.get_value("no-save") != "true";
  const Workload workload = make_workload(arguments.inputs, render_options);

  TimingOutput output(arguments, workload);
  output.finish(run_tune(workload, options, output.make_listener()));
  return 0;
}

}  // namespace

Command make_tune_command() {
  const std::vector<OptionSpec> options{
      {"budget", "SECONDS", "Total search time (default: 30)"},
      {"no-save", "", "Report the best settings without saving them"}};
  const char* help = "Find the fastest launch settings for this device, and save them";
  return {"tune", help, run_command, {"SCENE", 1}, add_report_options(options), true};
}

}  // namespace tiletrace
