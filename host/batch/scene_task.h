// The host-side steps of one scene in a batch: before it is rendered, and after each view.
#pragma once

#include "host/batch/export/dataset_writer.h"
#include "host/batch/scene_directory.h"
#include "host/batch/scene_result.h"
#include "host/batch/views.h"
#include "host/engine/render_engine.h"

namespace tiletrace {

// A scene error is stored in the result. An exception that escapes a step, such as one from the
// device, is a failure of the worker process.
class SceneTask {
 public:
  SceneTask(const NamedScene& scene, const BatchOptions& batch, RenderContext& context);

  // Loads, builds and uploads the scene. Returns false if there is nothing to render.
  bool prepare();

  RenderEngine& get_engine() { return *engine_; }
  // As they are sampled, which for the denoiser may be at a higher resolution than the output's.
  std::span<const FrameSettings> get_sampled_frames() const { return sampled_frames_; }
  // The conversion to the samples of the image files. Empty if linear pixels are needed.
  std::optional<DisplayTransform> find_display_transform() const;
  // The host memory that finish_view needs.
  size_t get_view_bytes(const FrameSettings& frame) const;

  // The scheduler thread calls these two.
  void start_render_timer() { render_stopwatch_.restart(); }
  void stop_render_timer() { result_.seconds.render = render_stopwatch_.get_seconds(); }

  // Whether finish_view traces the scene, which must then keep the view's pose.
  bool traces_finished_views() const {
    const RenderOptions& options = engine_->get_config().options;
    return options.denoise || !options.passes.empty() || (dataset_ && dataset_->needs_views());
  }
  // For the scheduler thread. Returns false if the scene has failed.
  bool set_scene_time(double time);

  // Thread-safe; called once for each view. Returns true for the last one.
  bool finish_view(uint32_t view_index, FramePixels& pixels, uint64_t path_count);
  // After the last view. It blocks on the disk.
  void commit();
  // Releases the scene's directory.
  SceneResult take_result();

 private:
  template <class Step>
  void run_step(const Step& step);
  void load_and_upload();
  Record make_record();
  void write_view(uint32_t view_index, FramePixels& pixels);
  void write_cameras();
  void write_splits(std::string_view transforms_json);
  void start_labels(Warnings& warnings);
  void add_labeled_pose();
  std::filesystem::path get_image_path(uint32_t view_index) const;

  const NamedScene& scene_;
  const BatchOptions& batch_;
  RenderContext& context_;
  Stopwatch total_stopwatch_;
  Stopwatch render_stopwatch_;
  std::unique_ptr<SceneDirectory> directory_;
  std::optional<RenderEngine> engine_;
  Record record_;
  ViewPlan plan_;
  std::vector<FrameSettings> sampled_frames_;
  std::optional<DatasetWriter> dataset_;  // with --export
  std::vector<LabeledObject> labeled_objects_;

  std::mutex mutex_;  // guards the following members while views are being finished
  SceneResult result_;
  size_t finished_view_count_ = 0;
};

}  // namespace tiletrace
