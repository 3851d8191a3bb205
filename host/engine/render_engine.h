// Loads a scene once, and renders any number of frames of it. Every command and the library render
// through this class.
#pragma once

#include "host/engine/default_lighting.h"
#include "host/engine/frame_options.h"
#include "host/engine/render_config.h"
#include "host/engine/render_context.h"
#include "host/engine/stats.h"
#include "host/render/frame_arrays.h"
#include "host/render/pass_files.h"
#include "host/scene/animator.h"
#include "host/scene/scene_editor.h"
#include "host/scene/view_transforms.h"
#include "host/scene_build/scene_builder.h"

namespace tiletrace {

// Imports the scene, rotates it to +y up and applies the animation and lighting options. With
// animation options, `animator` receives the object that computes further poses.
Scene load_scene(const RenderConfig& config, Warnings& warnings,
                 std::shared_ptr<const Bitmap> environment_image = nullptr,
                 std::optional<Animator>* animator = nullptr);

struct ArrayRequest {
  // At least one. They must have equal regions, sample counts and path settings.
  std::span<const FrameSettings> frames;
  ColorFormat color_format = ColorFormat::LinearFloat;
  // Each has one transform for each frame. They need an editable scene. The nodes become dynamic,
  // and keep their own transforms for later renders.
  std::span<const NodeTransforms> transforms;
};

// The steps are: construct, choose the frames, build_scene(), upload_scene(), and render. Only the
// last two wait for the device. postprocess_frame() and write_frame() are thread-safe, also while
// launches are in flight; rendering belongs to one thread.
class RenderEngine {
 public:
  RenderEngine(RenderContext& context, RenderConfig config, Warnings& warnings);

  const RenderConfig& get_config() const { return config_; }
  // Options that apply while loading have no effect anymore. A new animation or time is an edit.
  void set_options(RenderOptions options);
  const PhaseTimes& get_times() const { return times_; }
  // Unless the scene is editable, build_scene() releases everything in it but the lists of files.
  Scene& get_scene() { return scene_; }
  // The scene's sources and named files, which no output may overwrite.
  std::vector<std::filesystem::path> list_input_files() const;

  // Builds the BVH, the light tree and the material tables, and chooses one default lighting for
  // all of `frames`, which may move an automatic camera. `environment_rotation` replaces
  // --env-rotation, if the caller has rotated the environment further.
  std::shared_ptr<const SceneData> build_scene(std::span<FrameSettings> frames,
                                               std::optional<float> environment_rotation = {});
  // After build_scene(). Empty if the scene cannot get default lighting.
  const std::optional<LightingDecision>& get_lighting() const { return lighting_; }
  void upload_scene();

  // Before build_scene(). Keeps the scene's description and its built arrays in host memory.
  void keep_editable() { is_editable_ = true; }
  // Of an editable scene. Edits take effect in build_scene(), and then in commit_edits().
  SceneEditor& get_editor();
  // Updates the uploaded scene, at a cost in proportion to the edits.
  void commit_edits();
  const DeviceScene& get_device_scene() const { return *device_scene_; }

  // `frame` at the time of that frame number, with its camera as the scene animates it.
  FrameSettings make_animation_frame(FrameSettings frame, uint32_t frame_number) const;
  // Whether the uploaded scene needs set_scene_time() to show `frame`.
  bool needs_new_pose(const FrameSettings& frame) const {
    return is_animated_ && frame.scene_time != scene_time_;
  }
  // Poses and updates the uploaded scene. No other thread may be using the scene.
  void set_scene_time(double time);

  // The frames as they are to be sampled: at a higher resolution if that helps the denoiser.
  std::vector<FrameSettings> subdivide_frames(std::vector<FrameSettings> frames) const;

  // Samples to the options' limits, or else to the frame's sample count.
  RenderResult render_frame(const FrameSettings& frame, const ProgressCallback& progress = {});
  // As render_frame, but of the subdivided frame. A complete image needs postprocess_frame().
  RenderResult render_image(const FrameSettings& frame, const ProgressCallback& progress);
  // Adds samples to an existing film.
  RenderResult render_frame(const FrameSettings& frame, Film& film, const SamplingLimits& limits,
                            const ProgressCallback& progress);
  // As tiletrace::submit_frames. With adaptive sampling, the frames render sequentially. With
  // `display`, frames that need no postprocessing may arrive as SrgbImages.
  void submit_frames(std::span<const FrameSettings> frames, const FrameCallback& on_frame,
                     const std::function<bool()>& should_stop,
                     const std::optional<DisplayTransform>& display);

  // Commits the edits, and renders the color and the options' passes of all frames into arrays in
  // the device's memory. Each frame has the pixels of render_image(), postprocess_frame() and
  // write_frame(). Returns nothing if `progress` has returned false. Throws Error for an invalid
  // request.
  std::optional<FrameArrays> render_arrays(const ArrayRequest& request,
                                           const ProgressCallback& progress = {});

  // Denoises and adds glare, if the options enable them. `image` may be that of the subdivided
  // frame.
  void postprocess_frame(const FrameSettings& frame, Image& image);

  ImageWriteOptions get_write_options(const FrameSettings& frame) const;
  // Writes the image and the options' passes, with normals rotated by `normal_transform` if given.
  std::vector<FileDigest> write_frame(const std::filesystem::path& path, const FrameSettings& frame,
                                      const ColorImage& image, std::optional<double> depth_unit,
                                      const std::optional<Transform>& normal_transform = {}) const;

 private:
  Glare get_glare(uint32_t frame_height);
  // Whether adaptive sampling or postprocessing needs the film in host memory.
  bool needs_host_film() const;
  bool upload_views(const ViewTransforms& transforms, std::span<FrameSettings> frames);
  void fill_arrays(std::span<const FrameSettings> frames, const ArrayTarget& target,
                   const ProgressCallback& progress);
  void add_flow(const FrameSettings& frame, std::span<PassPixel> pixels) const;
  void update_animation(const RenderOptions& options);

  RenderContext& context_;
  RenderConfig config_;
  PhaseTimes times_;
  Scene scene_;
  std::shared_ptr<const SceneData> scene_data_;
  std::optional<LightingDecision> lighting_;
  std::optional<Box> floor_subject_;
  bool is_editable_ = false;
  std::unique_ptr<SceneBuilder> builder_;
  std::unique_ptr<SceneEditor> editor_;
  std::optional<Animator> animator_;  // if the scene was loaded with animation options
  bool is_animated_ = false;          // and has an animation
  double scene_time_ = 0;             // of the current pose
  std::shared_ptr<DeviceScene> device_scene_;
  std::mutex glare_mutex_;
  Glare glare_;
  uint32_t glare_frame_height_ = 0;
};

}  // namespace tiletrace
