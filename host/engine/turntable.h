// Renders one revolution of the camera around the subject, as an animated WebP file.
#pragma once

#include "host/engine/render_task.h"

namespace tiletrace {

// The result describes the last frame. If the render is stopped, no file is written.
TaskResult render_turntable(RenderContext& context, const RenderConfig& config,
                            const TaskOptions& task, const TaskCallbacks& callbacks);

}  // namespace tiletrace
