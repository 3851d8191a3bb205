// The console output and report files of bench, sweep and tune.
#pragma once

#include "host/benchmark/tuning/results.h"
#include "host/benchmark/tuning/workload.h"
#include "host/image/output_policy.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace::tuning {

// Adds --json, --csv and --html.
std::vector<OptionSpec> add_report_options(std::vector<OptionSpec> options);

class TimingOutput {
 public:
  // Checks that the files can be written. From here on, a signal stops the timing cleanly.
  TimingOutput(const Arguments& arguments, const Workload& workload);

  Listener make_listener();

  // Prints the tables, and writes the files if the results are complete.
  void finish(const Results& results);

 private:
  std::vector<OutputFile> reports_;  // one for each format
  bool overwrite_;
  std::string activity_;
  std::optional<ProgressBar> bar_;
};

}  // namespace tiletrace::tuning
