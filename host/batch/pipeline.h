// The worker of a batch. TBB tasks load the next scenes and write the last views, while one thread
// submits launches to the device.
#pragma once

#include <span>

#include "host/batch/options.h"
#include "host/batch/output_names.h"
#include "host/support/supervisor/worker.h"

namespace tiletrace {

// The number of concurrent scenes that keeps every core busy.
size_t get_max_scenes_in_flight(const BatchOptions& options);

// An item's id is the index of its scene, and the reply is from format_scene_result.
void run_pipeline(WorkerLink& link, std::span<const NamedScene> scenes,
                  const BatchOptions& options);

}  // namespace tiletrace
