// Expands files, directories and list files into the scenes of a batch.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/engine/render_config.h"

namespace tiletrace {

struct BatchInput {
  std::filesystem::path input;
  InputOrigin origin;
  std::string error;  // with its location; if set, the input fails and must not be opened
};

// Absolute, sorted and unique. An input that is missing, unreadable or forbidden stays in the
// result, and fails individually. `options` are the command's render options. The search
// skips the files that earlier batches recorded in `output_directory`.
std::vector<BatchInput> find_scenes(std::span<const std::string> inputs,
                                    std::span<const OptionArgument> options,
                                    const std::filesystem::path& output_directory);

}  // namespace tiletrace
