// The scene behind tiletrace.Scene. It is built by its first render, so that the camera and the
// default lighting account for earlier edits and for that render's options.
#pragma once

#include "host/api/python/render_output.h"
#include "host/api/python/view_frames.h"
#include "host/api/resident_scene.h"

namespace tiletrace::python {

struct RenderRequest {
  std::vector<OptionArgument> arguments;
  std::optional<ViewCameras> cameras;           // without them, the options select one camera
  std::span<const IntrinsicMatrix> intrinsics;  // none, or one for each frame
  std::vector<NodeTransforms> transforms;
  ColorFormat color_format = ColorFormat::LinearFloat;
};

class PythonScene : public ResidentScene {
 public:
  // Appends its warnings to `warnings`.
  PythonScene(RenderConfig config, std::vector<std::string>& warnings);

  std::optional<int> get_gpu_index() const { return gpu_index_; }

  // Applies the scene's --material and --wireframe.
  Material apply_figure_style(const Material& material) const;
  // Imports a model with the scene's import and figure options.
  Scene import_model(const std::filesystem::path& path, std::vector<std::string>& warnings);
  // Must follow every addition or removal of an object.
  void invalidate_framing();
  // Must follow every addition of a material.
  void invalidate_snapshot() { snapshot_.reset(); }

  // Returns nothing if `progress` has returned false.
  std::optional<RenderOutput> render_output(const RenderRequest& request,
                                            const ProgressCallback& progress);

 private:
  void apply_arguments(std::span<const OptionArgument> arguments);
  std::vector<FrameSettings> prepare_frames(const RenderRequest& request);
  FrameSettings make_default_frame();

  RenderOptions default_options_;
  std::optional<int> gpu_index_;
  std::shared_ptr<const SceneSnapshot> snapshot_;
  // Framing is kept across edits, since it would otherwise follow a moving object.
  std::optional<Box> subject_bounds_;
  std::optional<Camera> camera_;
  std::string camera_key_;  // the values of the options that `camera_` depends on
};

}  // namespace tiletrace::python
