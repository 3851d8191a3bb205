// Renders many scenes through a supervised worker.
#pragma once

#include <functional>

#include "host/batch/options.h"
#include "host/batch/output_names.h"
#include "host/batch/scene_result.h"

namespace tiletrace {

struct BatchObserver {
  std::function<void(const std::string&)> on_note;
  std::function<void(const SceneResult&, const BatchSummary&)> on_scene;
};

// Renders the options' shard of the scenes into an existing output directory, until all are
// finished or is_stop_requested(). It forks, so the process must not have used threads or CUDA.
BatchSummary run_batch(std::span<const NamedScene> scenes, const BatchOptions& options,
                       const BatchObserver& observer);

}  // namespace tiletrace
