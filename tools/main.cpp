// The tiletrace command: parses the command line and runs a subcommand.

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>

#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {

std::vector<Command> make_command_table() {
  return {make_render_command(), make_batch_command(),     make_bench_command(),
          make_sweep_command(),  make_tune_command(),      make_probe_command(),
          make_merge_command(),  make_compare_command(),   make_info_command(),
          make_manual_command(), make_completion_command()};
}

std::optional<std::string> Arguments::get_value(std::string_view name) const {
  const auto found = std::ranges::find(command_options.rbegin(), command_options.rend(), name,
                                       &OptionArgument::name);
  return found == command_options.rend() ? std::nullopt : std::optional(found->value);
}

std::string format_flag_names(const OptionSpec& option, const std::string& separator) {
  const std::string flag = "--" + option.name;
  if (option.name == "output") return "-o" + separator + flag;
  return option.name == "define" ? "-D" + separator + flag : flag;
}

namespace {

void add_option(CLI::App& parser, const OptionSpec& spec, const std::string& group,
                std::vector<OptionArgument>& arguments) {
  const std::string names = format_flag_names(spec, ",");
  const auto store_value = [&arguments, spec](const std::string& value) {
    // The values of a repeated list option accumulate.
    const auto previous = std::ranges::find(arguments, spec.name, &OptionArgument::name);
    if (spec.placeholder == "LIST" && previous != arguments.end()) {
      previous->value += "," + value;
    } else {
      arguments.push_back({spec.name, value});
    }
  };
  const auto store_flag = [store_value](int64_t count) {
    store_value(count > 0 ? "true" : "false");
  };
  CLI::Option* option = spec.placeholder.empty()
                            ? parser.add_flag_function(names, store_flag, spec.help)
                            : parser.add_option(names, spec.help)
                                  ->type_name(spec.placeholder)
                                  ->take_all()
                                  ->each(store_value);
  option->group(group);
}

void add_command(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App& parser = *app.add_subcommand(command.name, command.help);
  if (const InputSpec& inputs = command.inputs; !inputs.placeholder.empty()) {
    parser.add_option(inputs.placeholder, arguments.inputs)
        ->type_name("")
        ->required(inputs.min_count > 0);
  }
  for (const OptionSpec& spec : command.options)
    add_option(parser, spec, "Options", arguments.command_options);
  if (!command.takes_render_options) return;
  for (const OptionSpec& spec : get_render_option_specs()) {
    // A command may extend a render option with one of the same name.
    if (std::ranges::count(command.options, spec.name, &OptionSpec::name) == 0)
      add_option(parser, spec, "Render options", arguments.render_options);
  }
}

// The parser would take the next option as the value of one whose value is missing.
void check_option_values(const CLI::App& parser, std::span<char*> tokens) {
  for (size_t i = 1; i + 1 < tokens.size() && tokens[i] != std::string_view("--"); ++i) {
    const std::string next = tokens[i + 1];
    const CLI::Option* option =
        tokens[i][0] == '-' ? parser.get_option_no_throw(tokens[i]) : nullptr;
    if (option == nullptr || option->get_expected_min() == 0 || !next.starts_with('-')) continue;
    if (next.starts_with("--") || parser.get_option_no_throw(next.substr(0, 2)) != nullptr) {
      throw UsageError(fmt::format("{} needs a value, but is followed by {}", tokens[i], next));
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("A tile-based CUDA path tracer.", "tiletrace");
  app.set_version_flag("--version", "tiletrace " TILETRACE_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = make_command_table();
  Arguments arguments;
  for (const Command& command : commands) add_command(app, command, arguments);
  for (const CLI::App* parser : app.get_subcommands({})) {
    if (argc > 1 && parser->get_name() == argv[1])
      check_option_values(*parser, {argv, argv + argc});
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const size_t count = arguments.inputs.size();
    if (count < command.inputs.min_count || count > command.inputs.max_count) {
      throw UsageError(fmt::format("{} takes {} file name(s), not {}", command.name,
                                   command.inputs.min_count, count));
    }
    return command.run(arguments);
  }
  std::fputs(app.help().c_str(), stderr);
  return 2;
}

}  // namespace
}  // namespace tiletrace

int main(int argc, char** argv) {
  // A file size limit then fails the write, which cleans up, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return tiletrace::run(argc, argv);
  } catch (const tiletrace::UsageError& error) {
    tiletrace::print_message("error", error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    tiletrace::print_message("error", "out of memory");
  } catch (const std::exception& error) {
    tiletrace::print_message("error", error.what());
  }
  return 1;
}
