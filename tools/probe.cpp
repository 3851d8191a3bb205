// tiletrace probe

#include <fmt/core.h>

#include <algorithm>

#include "host/benchmark/probe/probe.h"
#include "host/benchmark/probe/probe_report.h"
#include "host/image/output_policy.h"
#include "host/support/threads.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {
namespace {

std::vector<std::string> choose_tests(const Arguments& arguments) {
  const std::optional<std::string> list = arguments.get_value("tests");
  if (!list) return list_probe_tests();
  std::vector<std::string> tests = parse_test_names(*list);
  if (std::ranges::count(tests, "scene") != 0 && !arguments.has_option("scene")) {
    throw UsageError("--tests: the test \"scene\" needs --scene");
  }
  return tests;
}

RenderOptions parse_sceneless_options(const Arguments& arguments) {
  RenderOptions options;
  for (const OptionArgument& option : arguments.render_options) {
    if (option.name != "device" && option.name != "threads" && option.name != "overwrite")
      throw UsageError("--" + option.name + " needs --scene");
    set_option(options, option);
  }
  return options;
}

int run_command(const Arguments& arguments) {
  const std::vector<std::string> tests = choose_tests(arguments);
  const std::optional<std::string> scene_file = arguments.get_value("scene");
  const RenderConfig config = scene_file
                                  ? make_render_config(*scene_file, arguments.render_options)
                                  : RenderConfig{.options = parse_sceneless_options(arguments)};
  ProbeRequest request{tests, add_environment_overrides(config.options.launch)};
  const OutputFile json{"--json", arguments.get_text("json"), OutputType::JsonReport};
  const OutputFile html{"--html", arguments.get_text("html"), OutputType::HtmlReport};
  const OutputFile outputs[] = {json, html};
  check_outputs(outputs, {}, config.options.overwrite);

  RenderContext context(config.options);
  ProbeReport report;
  run_with_threads(config.options.thread_count, [&] {
    ProgressBar bar;
    std::optional<RenderEngine> engine;
    if (scene_file) {
      Warnings warnings(config.options.strict);
      request.engine = &engine.emplace(context, make_timing_config(config), warnings);
      make_frame_settings(engine->get_scene(), config.options);  // validates the options early
      print_warnings(warnings);
      throw_if_overwrites_input(outputs, engine->list_input_files());
    }
    report = run_probe(context, request, std::bind_front(&ProgressBar::show, &bar));
  });
  fmt::print("{}", format_probe_text(report));
  if (!json.path.empty()) write_report(json, format_probe_json(report), config.options.overwrite);
  if (!html.path.empty()) write_report(html, format_probe_html(report), config.options.overwrite);
  return 0;
}

}  // namespace

Command make_probe_command() {
  const std::vector<OptionSpec> options{
      {"tests", "LIST", "Run a subset of: " + format_probe_test_list()},
      {"scene", "SCENE", "Also compare a render of this scene with the limits"},
      {"json", "FILE", "Write the results as JSON"},
      {"html", "FILE", "Write the results as an HTML page with plots"}};
  const char* help = "Measure the GPU's hardware limits, and a render's utilization of them";
  return {"probe", help, run_command, {}, options, true};
}

}  // namespace tiletrace
