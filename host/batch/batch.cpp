#include "host/batch/batch.h"

#include <thread>
#include <utility>

#include "host/batch/log.h"
#include "host/batch/pipeline.h"
#include "host/batch/scene_directory.h"
#include "host/support/stop_signal.h"
#include "host/support/supervisor/supervisor.h"

namespace tiletrace {
namespace {

constexpr std::chrono::milliseconds kBusyRetryInterval{200};

SceneResult get_scene_result(const WorkEvent& event, const NamedScene& scene) {
  if (event.kind == WorkEvent::Kind::Reply) return parse_scene_result(event.text);
  return {SceneResult::Status::Failed, scene.input, scene.name,
          format_location({scene.input}, event.text)};
}

// A claim deletes what the scene's killed worker left in its staging directory.
void discard_staged_results(const NamedScene& scene, const BatchOptions& options) {
  try {
    SceneDirectory::claim(scene, options);
  } catch (const std::runtime_error&) {
    return;  // the scene has already failed, and its next run reports this error
  }
}

}  // namespace

BatchSummary run_batch(std::span<const NamedScene> scenes, const BatchOptions& options,
                       const BatchObserver& observer) {
  const Stopwatch stopwatch;
  DirectoryLock settings_lock(options.output);
  if (!settings_lock.try_lock_key(options.lock_key)) {
    throw Error({options.output},
                "a batch with other options is writing to this directory; wait until it ends, or "
                "choose another --output");
  }
  BatchLog log(options.output, options.shard);
  std::vector<size_t> pending_indices;
  for (size_t i = options.shard.index; i < scenes.size(); i += options.shard.count)
    pending_indices.push_back(i);
  BatchSummary summary{.scene_count = pending_indices.size(), .log_path = log.get_path()};

  Supervisor supervisor([&](WorkerLink& link) { run_pipeline(link, scenes, options); },
                        get_max_scenes_in_flight(options));
  // Scenes that another process has locked are retried, since it may die before it finishes them.
  while (!pending_indices.empty() && !is_stop_requested()) {
    for (const size_t index : std::exchange(pending_indices, {}))
      supervisor.submit({index, "", options.timeout_seconds});
    while (const std::optional<WorkEvent> event = supervisor.wait_for_event()) {
      if (event->kind == WorkEvent::Kind::Note) {
        observer.on_note(event->text);
        continue;
      }
      const SceneResult result = get_scene_result(*event, scenes[event->id]);
      if (result.status == SceneResult::Status::Busy) {
        pending_indices.push_back(event->id);
        continue;
      }
      if (event->kind != WorkEvent::Kind::Reply) discard_staged_results(scenes[event->id], options);
      log.add(result);
      summary.add(result);
      observer.on_scene(result, summary);
    }
    if (!pending_indices.empty()) std::this_thread::sleep_for(kBusyRetryInterval);
  }
  remove_staging_root(options.output);
  summary.seconds.total = stopwatch.get_seconds();
  return summary;
}

}  // namespace tiletrace
