// Presets: config files without a scene. The files in presets/ are embedded in the program.
#pragma once

#include "host/engine/render_options.h"

namespace tiletrace {

// The value of --preset is a built-in name unless it ends in .toml.
bool is_preset_file(const OptionArgument& preset);

// Sets the preset's render options.
void apply_preset(RenderOptions& options, const OptionArgument& preset);

// Calls set_batch_option for each key in the preset's [batch] table.
void apply_batch_table(const OptionArgument& preset,
                       const std::function<void(const OptionArgument&)>& set_batch_option);

// Sets the presets among `arguments`, or else everything but the presets.
void set_presets(RenderOptions& options, std::span<const OptionArgument> arguments);
void set_non_presets(RenderOptions& options, std::span<const OptionArgument> arguments);

}  // namespace tiletrace
