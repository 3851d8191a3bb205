// tiletrace manual
#include <fmt/core.h>

#include "tools/command.h"

namespace tiletrace {
namespace {

// The leading \& keeps a line that starts with a dot from being read as a request.
std::string escape_roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char character : text) {
    if (character == '\\' || character == '-') escaped += '\\';
    escaped += character == '\\' ? 'e' : character;
  }
  return escaped;
}

void print_entry(std::string_view term, std::string_view value, std::string_view help) {
  fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escape_roff(term), escape_roff(value),
             escape_roff(help));
}

void print_options(const std::vector<OptionSpec>& options) {
  for (const OptionSpec& option : options) {
    print_entry(format_flag_names(option, ", "), option.placeholder, option.help);
  }
}

void print_command(const Command& command) {
  fmt::print(".SS {}\n{}.\n",
             escape_roff("tiletrace " + command.name + " " + command.inputs.placeholder),
             escape_roff(command.help));
  if (command.takes_render_options) fmt::print("It also takes the render options.\n");
  print_options(command.options);
}

int run_command(const Arguments& /*arguments*/) {
  fmt::print(R"(.TH TILETRACE 1 "" "tiletrace {}" "User Commands"
.SH NAME
tiletrace \- a tile-based CUDA path tracer
.SH SYNOPSIS
.B tiletrace
.I COMMAND
.RI [ INPUT ...]
.RI [ OPTION ...]
.SH COMMANDS
)",
             TILETRACE_VERSION);
  for (const Command& command : make_command_table()) print_command(command);
  fmt::print(".SH RENDER OPTIONS\n");
  print_options(get_render_option_specs());
  fmt::print(".SH ENVIRONMENT\n");
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    print_entry(setting.variable, "", fmt::format("Equivalent to --{}", setting.name));
  }
  fmt::print(R"(.SH EXIT STATUS
0 on success, 1 on failure, and 2 for a usage error.
.SH SEE ALSO
The pages in
.I share/doc/tiletrace
and the scenes in
.IR share/tiletrace/scenes ,
under the installation's prefix.
)");
  return 0;
}

}  // namespace

Command make_manual_command() {
  return {.name = "manual", .help = "Print the man page's source", .run = run_command};
}

}  // namespace tiletrace
