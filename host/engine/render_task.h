// Renders one frame with its checkpoint, or the frames of an animation, to files: the work of
// `tiletrace render` and Job::render.
#pragma once

#include "host/engine/checkpoint.h"
#include "host/engine/render_engine.h"
#include "host/image/output_policy.h"
#include "host/support/file_lock.h"
#include "host/support/value_parser.h"

namespace tiletrace {

// An empty path means that the file was not requested.
struct TaskOptions {
  std::filesystem::path output;
  std::filesystem::path stats;
  std::filesystem::path checkpoint;
  double checkpoint_interval = 60;  // seconds
  std::optional<Shard> part;        // the range of samples that goes into the checkpoint
  std::optional<uint32_t> turntable_frame_count;
};

std::span<const OptionRow<TaskOptions>> get_task_option_rows();

// All run on the thread that renders.
struct TaskCallbacks {
  ProgressCallback progress;
  NoteCallback warning;
  NoteCallback note;
};

struct TaskResult {
  RenderResult render;
  ImageWriteOptions write_options;
  double total_seconds = 0;
  std::filesystem::path image_file;  // the output or, for a stopped render, NAME.partial.EXT
  std::vector<std::filesystem::path> protected_files;  // the inputs and the checkpoint
};

class RenderTask {
 public:
  // Performs the checks that need no scene, and locks the checkpoint.
  RenderTask(RenderConfig config, TaskOptions options, TaskCallbacks callbacks);

  // `context` must outlive the task. The result describes the last frame.
  TaskResult run(RenderContext& context);

 private:
  void check_frame_options() const;
  std::filesystem::path get_image_path(uint32_t frame_index) const;
  std::vector<OutputFile> list_outputs() const;
  SampleRange get_sample_range() const;
  void prepare(RenderContext& context);
  void restore_framing(const Checkpoint& saved);
  void resume_checkpoint(Checkpoint saved, Warnings& warnings);
  std::optional<RenderResult> upgrade_checkpoint(const SamplingLimits& limits,
                                                 const ProgressCallback& progress);
  void save_checkpoint();
  void prepare_passes(Device& device);
  RenderResult render(const ProgressCallback& progress);
  RenderResult render_checkpoint(const ProgressCallback& progress);
  void write_outputs(TaskResult& result);
  TaskResult render_to_files(uint32_t frame_index, PhaseTimes& times);

  Stopwatch stopwatch_;
  RenderConfig config_;
  TaskOptions options_;
  TaskCallbacks callbacks_;
  std::optional<FileLock> checkpoint_lock_;
  std::optional<RenderEngine> engine_;
  std::shared_ptr<const SceneData> scene_data_;  // kept, since freeing it would delay the render
  std::vector<FrameSettings> frames_;
  FrameSettings frame_;  // the one that is being rendered
  std::optional<Checkpoint> checkpoint_;
  double depth_unit_ = kDefaultDepthUnit;
  std::string label_table_;  // empty without an id pass
  bool is_checkpoint_saved_ = true;
  bool should_continue_ = true;
};

}  // namespace tiletrace
