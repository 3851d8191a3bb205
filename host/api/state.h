// The private state of the public classes, and their shared conversions.
#pragma once

#include "host/api/tiletrace/tiletrace.h"
#include "host/engine/render_task.h"

namespace tiletrace {

struct Rendering::State {
  explicit State(TaskResult task_result, const RenderOptions& options);

  TaskResult result;
  RenderSummary summary;
};

struct Job::State {
  RenderConfig make_config() const;

  std::filesystem::path input;
  std::shared_ptr<const Scene> memory_scene;
  std::vector<OptionArgument> arguments;
  TaskOptions task_options;

  // Kept from the last successful render. The task's scene must be destroyed before its device.
  std::unique_ptr<RenderContext> context;
  std::unique_ptr<RenderTask> task;
};

// Replaces each missing callback by one that does nothing.
TaskCallbacks make_task_callbacks(const Callbacks& callbacks);

}  // namespace tiletrace
