// tiletrace completion
#include <fmt/core.h>

#include "tools/command.h"

namespace tiletrace {
namespace {

std::string format_command_flags(const Command& command) {
  std::string flags = "--help";
  const auto add = [&flags](const std::vector<OptionSpec>& options) {
    for (const OptionSpec& option : options) flags += " " + format_flag_names(option, " ");
  };
  add(command.options);
  if (command.takes_render_options) add(get_render_option_specs());
  return flags;
}

int run_command(const Arguments& /*arguments*/) {
  std::string names;
  std::string cases;
  for (const Command& command : make_command_table()) {
    names += command.name + " ";
    cases += fmt::format("      {}) words='{}' ;;\n", command.name, format_command_flags(command));
  }
  fmt::print(R"(# Completes tiletrace's subcommands and options, and otherwise file names.
_tiletrace() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _tiletrace tiletrace
)",
             names, cases);
  return 0;
}

}  // namespace

Command make_completion_command() {
  return {
      .name = "completion", .help = "Print the script for completion in bash", .run = run_command};
}

}  // namespace tiletrace
