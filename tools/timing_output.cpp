#include "tools/timing_output.h"

#include "host/benchmark/tuning/t4.h"
#include "host/benchmark/tuning/tables.h"
#include "host/benchmark/tuning/timing_report.h"
#include "host/support/stop_signal.h"

namespace tiletrace::tuning {
namespace {

struct Format {
  const char* option;
  OutputType type;
  const char* help;
  std::string (*format_results)(const Results&);
};

constexpr Format kFormats[] = {
    {"json", OutputType::JsonReport, "Write the results in the T4 format of Kernel Tuner",
     format_t4_json},
    {"csv", OutputType::CsvReport, "Write the results as CSV",
     [](const Results& r) { return format_csv(make_csv_table(r)); }},
    {"html", OutputType::HtmlReport, "Write a self-contained page with plots and sortable tables",
     format_html_report},
};

}  // namespace

std::vector<OptionSpec> add_report_options(std::vector<OptionSpec> options) {
  for (const Format& format : kFormats) options.push_back({format.option, "FILE", format.help});
  return options;
}

TimingOutput::TimingOutput(const Arguments& arguments, const Workload& workload)
    : overwrite_(workload.scenes.front().config.options.overwrite) {
  for (const Format& format : kFormats) {
    const std::optional<std::string> path = arguments.get_value(format.option);
    reports_.push_back({"--" + std::string(format.option), path.value_or(""), format.type});
    if (path == "") throw UsageError(reports_.back().option + " needs a file name");
  }
  const std::filesystem::path baseline = arguments.get_text("baseline");
  check_outputs(reports_, {&baseline, 1}, overwrite_);
  catch_stop_signals();
}

Listener TimingOutput::make_listener() {
  const auto progress = [this](double fraction, std::string_view activity) {
    if (activity != activity_) bar_.emplace();
    activity_ = activity;
    bar_->show(fraction, activity);
  };
  return {print_message, progress};
}

void TimingOutput::finish(const Results& results) {
  bar_.reset();
  std::fputs(format_text_report(results).c_str(), stdout);
  std::fflush(stdout);
  for (size_t i = 0; i < reports_.size() && results.is_complete; ++i) {
    if (!reports_[i].path.empty())
      write_report(reports_[i], kFormats[i].format_results(results), overwrite_);
  }
}

}  // namespace tiletrace::tuning
