// tiletrace merge

#include <fmt/core.h>

#include "host/engine/merge.h"
#include "host/support/text.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {
namespace {

int run_command(const Arguments& arguments) {
  MergeRequest request{{arguments.inputs.begin(), arguments.inputs.end()},
                       arguments.get_text("output"),
                       arguments.get_text("checkpoint")};
  for (const OptionArgument& option : arguments.command_options) {
    if (option.name != "output" && option.name != "checkpoint") request.arguments.push_back(option);
  }
  Warnings warnings;
  const Checkpoint merged = merge_to_files(request, warnings);
  print_warnings(warnings);
  fmt::print("{}: {}x{}, {} spp from {} part(s)\n",
             escape_text((request.output.empty() ? request.checkpoint : request.output).native()),
             merged.film.region.width, merged.film.region.height, merged.range.end,
             request.parts.size());
  return 0;
}

}  // namespace

Command make_merge_command() {
  const std::vector<OptionSpec> options{
      {"output", "FILE", "The image: .png, .jpg, .exr, .hdr or .pfm"},
      {"checkpoint", "FILE", "A checkpoint of the complete frame, to extend or denoise it"},
      {"exposure", "STOPS", "Exposure compensation (default: that of the parts)"},
      {"tonemap", "NAME", "none, neutral, aces, agx or filmic (default: that of the parts)"},
      {"background", "R,G,B", "Make the image opaque over this color (default: that of the parts)"},
      {"overwrite", "", "Replace a checkpoint that contains different samples"}};
  const char* help = "Merge the parts of a frame that were rendered with --part";
  return {"merge", help, run_command, {"PART", 1}, options};
}

}  // namespace tiletrace
