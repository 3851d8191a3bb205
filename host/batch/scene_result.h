// The result of one scene, and the totals of a batch.
#pragma once

#include "host/engine/stats.h"

namespace tiletrace {

struct SceneResult {
  // Busy: another process holds the scene's lock.
  enum class Status : uint8_t { Rendered, Skipped, Failed, Busy };

  Status status = Status::Failed;
  std::string input;
  std::string name;  // of the output directory
  std::string reason;
  std::vector<std::string> warnings;
  std::string device;
  uint32_t view_count = 0;
  uint64_t path_count = 0;
  PhaseTimes seconds;  // `load` includes hashing, and `write` is summed over the views
  std::optional<LightingDecision> lighting;
};

// One line of JSON, as in the log.
std::string format_scene_result(const SceneResult& result);
SceneResult parse_scene_result(std::string_view text);

struct BatchSummary {
  size_t scene_count = 0;  // in this shard
  size_t rendered_count = 0;
  size_t skipped_count = 0;
  size_t failed_count = 0;
  std::string device;
  uint64_t view_count = 0;
  uint64_t path_count = 0;
  PhaseTimes seconds;  // summed over concurrent scenes, except that `total` is wall-clock time
  std::filesystem::path log_path;

  size_t get_finished_count() const { return rendered_count + skipped_count + failed_count; }
  void add(const SceneResult& result);
};

// The contents of --stats.
std::string format_batch_summary(const BatchSummary& summary);

}  // namespace tiletrace
