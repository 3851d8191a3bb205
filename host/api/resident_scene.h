// A scene that is loaded once, edited and rendered repeatedly. Both APIs are built on it.
#pragma once

#include <tbb/task_arena.h>

#include "host/api/tiletrace/tiletrace.h"
#include "host/engine/render_engine.h"

namespace tiletrace {

// Positions in its interface are in the file's coordinates, as those of the camera options are.
class ResidentScene {
 public:
  // Loads the scene, which can be edited before and after build_scene().
  ResidentScene(RenderConfig config, const NoteCallback& on_warning);

  RenderEngine& get_engine() { return *engine_; }
  Scene& get_scene() { return engine_->get_scene(); }
  SceneEditor& get_editor() { return engine_->get_editor(); }
  const RenderOptions& get_options() const { return engine_->get_config().options; }

  // Waits until the device is open, and applies the launch settings.
  Device& open_device(const NoteCallback& on_note);
  Device& get_device() { return context_.get_device(); }
  // Runs `job` on the calling thread, with the scene's number of worker threads.
  void run_job(const std::function<void()>& job) { arena_.execute(job); }

  bool is_built() const { return is_built_; }
  // Chooses the default lighting for `frames`, which may move an automatic camera.
  void build_scene(std::span<FrameSettings> frames);
  // Before build_scene(). Repeats the part of the lighting decision that loading has made.
  void update_default_lighting();
  void remove_default_lighting();
  // The number of punctual lights, without those that the default lighting appends.
  size_t count_own_lights() { return get_scene().punctual_lights.size() - default_light_count_; }

  Transform convert_to_scene(Transform to_world);
  PunctualLight convert_to_scene(const LightDescription& light);
  Matrix4 get_transform(const std::string& object);
  std::vector<std::array<float, 3>> get_positions(const std::string& object);

 private:
  tbb::task_arena arena_;  // one for all jobs, since TBB 2021.8 retains memory for each
  RenderContext context_;
  std::unique_ptr<RenderEngine> engine_;
  bool is_built_ = false;
  size_t default_light_count_ = 0;
};

// Whether an option, or a launch setting, is fixed once a scene is loaded.
bool is_load_option(std::string_view name);

}  // namespace tiletrace
