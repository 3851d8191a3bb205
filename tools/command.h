// A subcommand, described without the parser's headers. Adding one takes a file that defines its
// function, and a line in main.cpp's table.
#pragma once

#include <functional>
#include <optional>

#include "host/engine/render_options.h"

namespace tiletrace {

// The parsed command line.
struct Arguments {
  std::vector<std::string> inputs;
  std::vector<OptionArgument> command_options;  // the subcommand's options, in order
  std::vector<OptionArgument> render_options;   // the render options, in order

  // The last value of one of the subcommand's options.
  std::optional<std::string> get_value(std::string_view name) const;
  bool has_option(std::string_view name) const { return get_value(name).has_value(); }
  // Empty if the option is missing.
  std::string get_text(std::string_view name) const { return get_value(name).value_or(""); }

  // Applies parse_count or parse_number to the value, if there is one.
  template <class T>
  std::optional<T> parse_value(const std::string& name, T (*parse)(std::string_view, T, T),
                               auto min_value, auto max_value) const {
    if (!has_option(name)) return std::nullopt;
    return parse_with_name("--" + name,
                           [&] { return parse(get_text(name), min_value, max_value); });
  }
};

// The positional arguments of a subcommand.
struct InputSpec {
  std::string placeholder;  // in the help; empty if there are none
  size_t min_count = 0;
  size_t max_count = SIZE_MAX;
};

struct Command {
  std::string name;
  std::string help;
  std::function<int(const Arguments&)> run;  // returns the exit status
  InputSpec inputs;
  std::vector<OptionSpec> options;
  bool takes_render_options = false;
};

Command make_render_command();
Command make_batch_command();
Command make_bench_command();
Command make_sweep_command();
Command make_tune_command();
Command make_merge_command();
Command make_compare_command();
Command make_info_command();
Command make_probe_command();
Command make_manual_command();
Command make_completion_command();

std::vector<Command> make_command_table();

// The option's long flag, after its short one if it has one.
std::string format_flag_names(const OptionSpec& option, const std::string& separator);

}  // namespace tiletrace
