// Traces the groups of passes that a frame needs, into host memory.
#pragma once

#include <array>

#include "host/render/pass_list.h"
#include "host/render/render_frame.h"

namespace tiletrace {

// By PassGroup. A group without a requested pass is empty.
using PassPixels = std::array<Array<PassPixel>, kPassGroupCount>;

// Thread-safe, like trace_passes.
PassPixels trace_pass_groups(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                             std::span<const Pass> passes);

// Rotates those of `passes` that are in world space: the normals and the position.
void rotate_passes(PassPixels& pixels, std::span<const Pass> passes, const Transform& rotation);

}  // namespace tiletrace
