// Merges the parts of a frame.
#pragma once

#include "host/engine/checkpoint.h"
#include "host/engine/render_options.h"

namespace tiletrace {

struct MergeRequest {
  std::vector<std::filesystem::path> parts;  // in any order
  std::filesystem::path output;              // the image; may be empty
  std::filesystem::path checkpoint;          // of the entire frame; may be empty
  std::vector<OptionArgument> arguments;     // --overwrite, and overrides of the output transform
};

// Writes the request's files. Throws Error unless the parts are complete, belong to the same frame,
// and contain each of its samples exactly once. Parts of different renderer revisions must show
// the same image.
Checkpoint merge_to_files(const MergeRequest& request, Warnings& warnings);

}  // namespace tiletrace
