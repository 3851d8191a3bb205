// tiletrace batch

#include <fmt/core.h>

#include <set>

#include "host/batch/batch.h"
#include "host/batch/inputs.h"
#include "host/image/output_policy.h"
#include "host/support/stop_signal.h"
#include "host/support/text.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {
namespace {

BatchSummary run_with_progress(std::span<const NamedScene> scenes, const BatchOptions& options) {
  constexpr double kLogIntervalSeconds = 10;  // of progress lines, if there is no terminal
  ProgressBar bar;
  const Stopwatch since_start;
  Stopwatch since_log;
  std::set<std::string> printed_notes;  // a restarted worker repeats its notes
  const auto on_note = [&printed_notes](const std::string& text) {
    if (printed_notes.insert(text).second) print_message("note", text);
  };
  const auto on_scene = [&](const SceneResult& result, const BatchSummary& summary) {
    if (result.status == SceneResult::Status::Failed) print_message("failed", result.reason);
    for (const std::string& warning : result.warnings) print_message("warning", warning);
    // Skipped scenes take no time, so the estimate of the remaining time excludes them.
    const auto attempt_count = static_cast<double>(summary.rendered_count + summary.failed_count);
    if (attempt_count == 0) return;
    const double fraction =
        attempt_count / static_cast<double>(summary.scene_count - summary.skipped_count);
    const std::string status =
        fmt::format("{} of {} scenes", summary.get_finished_count(), summary.scene_count);
    bar.show(fraction, status);
    if (bar.is_terminal() || since_log.get_seconds() < kLogIntervalSeconds) return;
    since_log.restart();
    const double remaining_seconds = since_start.get_seconds() * (1 - fraction) / fraction;
    print_message("progress", fmt::format("{}, {:.1f} min left", status, remaining_seconds / 60));
  };
  return run_batch(scenes, options, {on_note, on_scene});
}

int run_command(const Arguments& arguments) {
  Warnings warnings;
  const BatchOptions options =
      make_batch_options(arguments.command_options, arguments.render_options, warnings);
  print_warnings(warnings);
  const std::vector<NamedScene> scenes =
      assign_output_names(find_scenes(arguments.inputs, options.render_arguments, options.output));
  if (scenes.empty()) throw Error("the inputs contain no scene or config file");
  std::error_code error;
  std::filesystem::create_directories(options.output, error);
  if (error) throw Error({options.output}, "cannot create the directory: " + error.message());
  const OutputFile stats{"--stats", arguments.get_text("stats"), OutputType::JsonReport};
  if (arguments.has_option("stats") && stats.path.empty())
    throw UsageError("--stats needs a file name");
  check_outputs({&stats, 1}, {&options.views.file, 1}, options.render_options.overwrite);

  catch_stop_signals();
  const BatchSummary summary = run_with_progress(scenes, options);
  if (!stats.path.empty())
    write_report(stats, format_batch_summary(summary), options.render_options.overwrite);
  fmt::print("{}: {} rendered, {} already done, {} failed, in {:.2f} s\n",
             escape_text(options.output.native()), summary.rendered_count, summary.skipped_count,
             summary.failed_count, summary.seconds.total);
  if (summary.get_finished_count() < summary.scene_count) {
    throw Error(fmt::format("stopped with {} of {} scenes left; the same command resumes the batch",
                            summary.scene_count - summary.get_finished_count(),
                            summary.scene_count));
  }
  if (summary.failed_count > 0) {
    throw Error(fmt::format("{} of {} scenes failed; the reasons are in {}", summary.failed_count,
                            summary.scene_count, summary.log_path.string()));
  }
  return 0;
}

}  // namespace

Command make_batch_command() {
  std::vector<OptionSpec> options = get_option_specs(get_batch_option_rows());
  options.push_back({"stats", "FILE", "Write counts, times and rates as JSON"});
  const char* help = "Render scenes, config files, directories and lists, in one or many views";
  return {"batch", help, run_command, {"INPUT", 1}, options, true};
}

}  // namespace tiletrace
