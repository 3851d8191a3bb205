// The settings that a batch record stores and compares: option values, never their spellings.
#pragma once

#include "host/batch/options.h"

namespace tiletrace {

// Fills the hashes in `options`.
void hash_settings(BatchOptions& options, std::span<const OptionArgument> batch_arguments);

// The non-default values that a scene is rendered with, including those that the scene supplies.
OptionValues get_applied_options(const BatchOptions& batch, RenderOptions options,
                                 std::span<const FrameSettings> frames);

}  // namespace tiletrace
