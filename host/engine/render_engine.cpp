#include "host/engine/render_engine.h"

#include <algorithm>

#include "host/engine/bvh_choice.h"
#include "host/engine/composition.h"
#include "host/engine/figure_options.h"
#include "host/engine/floor_options.h"
#include "host/engine/lighting.h"
#include "host/engine/optical_flow.h"
#include "host/engine/orbit.h"
#include "host/engine/timeline.h"
#include "host/postprocess/alpha_denoising.h"
#include "host/postprocess/denoiser_features.h"
#include "host/postprocess/subpixels.h"
#include "host/scene/transform_scene.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace {

namespace fs = std::filesystem;

Scene load_scene(const RenderConfig& config, Warnings& warnings,
                 std::shared_ptr<const Bitmap> environment_image,
                 std::optional<Animator>* animator) {
  const RenderOptions& options = config.options;
  ImportOptions import = options.import;
  import.keeps_diagonals = options.wireframe;
  import.camera_index = options.camera.value_or(0);
  import.camera_name = options.camera_name;
  import.keeps_uvs = import.keeps_uvs || has_pass_group(options.passes, PassGroup::Coordinates);
  Scene scene;
  if (config.memory_scene) {
    scene = *config.memory_scene;
  } else if (!config.composition || config.scene != config.file) {
    scene = import_scene(config.scene, import, warnings);
  }
  for (const auto& [location, message] : config.warnings) warnings.add(location, message);
  scene.referenced_files.insert(scene.referenced_files.end(), config.named_files.begin(),
                                config.named_files.end());
  if (!config.file.empty()) scene.source_files.push_back(config.file);
  std::ranges::copy(options.preset_files, std::back_inserter(scene.source_files));
  if (!options.glare.image.empty()) scene.source_files.push_back(options.glare.image);
  if (options.z_up) {
    transform_scene(scene, kZUpToYUp);
  } else if (!scene.settings.is_up_axis_known && !scene.cameras.empty()) {
    scene.up_axis = infer_up_axis(scene.cameras.front().to_world);
  }
  if (config.composition) apply_composition(scene, *config.composition, options, import, warnings);
  apply_figure_options(scene, options, {config.scene});
  if (has_animation_options(options)) {
    Animator started = start_animation(scene, options, {config.scene}, warnings);
    if (animator != nullptr) animator->emplace(std::move(started));
  }
  if (!import.variant.empty() && scene.variant_names.empty())
    warnings.add({config.scene}, "--variant is ignored, since the scene has no material variants");
  apply_lighting(scene, options, std::move(environment_image));
  return scene;
}

RenderEngine::RenderEngine(RenderContext& context, RenderConfig config, Warnings& warnings)
    : context_(context), config_(std::move(config)) {
  // A missing library or a bad point spread image fails before any time is spent.
  if (config_.options.denoise) context_.get_denoiser();
  if (!config_.options.glare.image.empty()) get_glare(0);
  const Stopwatch stopwatch;
  scene_ = load_scene(config_, warnings, context_.environment_image, &animator_);
  std::vector<Pass>& passes = config_.options.passes;
  if (config_.options.uses_scene_passes && !scene_.settings.passes.empty()) {
    passes = parse_passes(scene_.settings.passes);
  }
  scene_.settings.has_coordinate_passes = has_pass_group(passes, PassGroup::Coordinates);
  is_animated_ = animator_ && !scene_.rigs.empty();
  is_editable_ =
      is_animated_ && (config_.options.frames || has_pass_group(passes, PassGroup::Flow));
  scene_time_ = get_scene_time(config_.options, get_frame_range(config_.options).first);
  times_.load = stopwatch.get_seconds();
}

void RenderEngine::set_options(RenderOptions options) {
  if (options.denoise) context_.get_denoiser();
  if (animator_ || has_animation_options(options)) update_animation(options);
  if (options.glare.strength != config_.options.glare.strength ||
      options.glare.enabled != config_.options.glare.enabled) {
    glare_ = {};
  }
  config_.options = std::move(options);
}

std::vector<fs::path> RenderEngine::list_input_files() const {
  std::vector<fs::path> files = scene_.source_files;
  files.insert(files.end(), scene_.referenced_files.begin(), scene_.referenced_files.end());
  return files;
}

std::shared_ptr<const SceneData> RenderEngine::build_scene(
    std::span<FrameSettings> frames, std::optional<float> environment_rotation) {
  const Stopwatch stopwatch;
  const float rotation = environment_rotation.value_or(config_.options.environment_rotation);
  // An editable scene renders an unknown number of frames.
  constexpr double kEditableRenderSeconds = 2;
  const double render_seconds = estimate_gpu_render_seconds(frames, config_.options) +
                                (is_editable_ ? kEditableRenderSeconds : 0);
  try {
    builder_ = std::make_unique<SceneBuilder>(
        scene_, make_bvh_function(context_, config_.options.bvh_builder, render_seconds));
    if (scene_.settings.default_lighting) {
      lighting_ = add_default_lighting(scene_, *builder_, frames, config_.options, rotation);
    }
    // The floor follows the default lighting, so that it does not affect that.
    if (apply_floor_options(scene_, config_.options, floor_subject_))
      builder_->update({.environment = true});
  } catch (const Error& error) {
    throw Error({config_.scene}, error.what());
  }
  scene_data_ = builder_->get_data();
  times_.build = stopwatch.get_seconds();
  if (is_editable_) {
    get_editor().take_changes();
  } else {
    builder_.reset();
    scene_ = {.source_files = scene_.source_files, .referenced_files = scene_.referenced_files};
  }
  return scene_data_;
}

void RenderEngine::upload_scene() {
  const Stopwatch stopwatch;
  device_scene_ = context_.get_device().upload(std::move(scene_data_));
  times_.upload = stopwatch.get_seconds();
}

SceneEditor& RenderEngine::get_editor() {
  if (!editor_) editor_ = std::make_unique<SceneEditor>(scene_);
  return *editor_;
}

void RenderEngine::commit_edits() {
  SceneChanges changes = editor_->take_changes();
  if (apply_floor_options(scene_, config_.options, floor_subject_)) changes.environment = true;
  if (device_scene_ && changes == SceneChanges{}) return;
  context_.finish_launches();
  // After an exception, the next call uploads the entire scene.
  std::shared_ptr<DeviceScene> scene = std::move(device_scene_);
  const ChangedMemory changed = builder_->update(std::move(changes));
  Device& device = context_.get_device();
  if (scene) device.update(*scene, *builder_->get_data(), changed);
  device_scene_ = scene ? std::move(scene) : device.upload(builder_->get_data());
}

void RenderEngine::update_animation(const RenderOptions& options) {
  if (!animator_) {
    throw UsageError(
        "the scene was loaded without its animations; load it with the option \"animation\", "
        "\"scene-time\" or \"frames\"");
  }
  const double time = get_scene_time(options, get_frame_range(options).first);
  if (options.animation != config_.options.animation) {
    animator_->select_clips(scene_, options.animation);
  } else if (time == scene_time_) {
    return;
  }
  animator_->apply_pose(scene_, get_editor(), scene_time_ = time);
}

FrameSettings RenderEngine::make_animation_frame(FrameSettings frame, uint32_t frame_number) const {
  frame.scene_time = get_scene_time(config_.options, frame_number);
  if (is_animated_)
    frame.camera = animator_->compute_camera(scene_, frame.camera, frame.scene_time);
  return frame;
}

// Vertices are deformed while the previous frame's launches are still in flight.
void RenderEngine::set_scene_time(double time) {
  try {
    animator_->apply_pose(scene_, get_editor(), scene_time_ = time);
    commit_edits();
  } catch (const Error& error) {
    throw Error({config_.scene}, fmt::format("at {:g} s: {}", time, error.what()));
  }
}

void RenderEngine::add_flow(const FrameSettings& frame, std::span<PassPixel> pixels) const {
  add_optical_flow(pixels, frame, scene_, is_animated_ ? &*animator_ : nullptr,
                   1 / config_.options.frame_rate);
}

// Frames that share launches need equal sample counts, so all get the same factor.
std::vector<FrameSettings> RenderEngine::subdivide_frames(std::vector<FrameSettings> frames) const {
  if (!config_.options.denoise || get_sampling_limits(config_.options).is_adaptive()) return frames;
  uint32_t factor = UINT32_MAX;
  for (const FrameSettings& frame : frames) factor = min(factor, choose_subpixel_factor(frame));
  for (FrameSettings& frame : frames) frame = subdivide_pixels(frame, factor);
  return frames;
}

RenderResult RenderEngine::render_frame(const FrameSettings& frame,
                                        const ProgressCallback& progress) {
  const SamplingLimits limits = get_sampling_limits(config_.options);
  Film film = limits.is_adaptive() ? Film::make_progressive(frame.region, config_.options.exposure)
                                   : Film(frame.region, frame.sample_count);
  return render_frame(frame, film, limits, progress);
}

RenderResult RenderEngine::render_frame(const FrameSettings& frame, Film& film,
                                        const SamplingLimits& limits,
                                        const ProgressCallback& progress) {
  context_.finish_launches();
  return render_to_film(context_.get_device(), context_.get_launch_settings(), device_scene_, frame,
                        film, limits, progress);
}

RenderResult RenderEngine::render_image(const FrameSettings& frame,
                                        const ProgressCallback& progress) {
  const FrameSettings sampled = subdivide_frames({frame}).front();
  const uint32_t factor = sampled.width / frame.width;
  RenderResult result = render_frame(sampled, progress);
  result.stats.mean_sample_count *= factor * factor;
  if (!result.is_complete) downsample_subpixels(result.image, factor);  // it is not denoised
  return result;
}

void RenderEngine::submit_frames(std::span<const FrameSettings> frames,
                                 const FrameCallback& on_frame,
                                 const std::function<bool()>& should_stop,
                                 const std::optional<DisplayTransform>& display) {
  if (!get_sampling_limits(config_.options).is_adaptive()) {
    const PixelOutput output{.is_srgb = true, .display = display.value_or(DisplayTransform{})};
    return tiletrace::submit_frames(context_.get_scheduler(), device_scene_, frames, on_frame,
                                    should_stop, display && !needs_host_film() ? &output : nullptr);
  }
  for (uint32_t i = 0; i < frames.size() && !should_stop(); ++i) {
    RenderResult result = render_frame(frames[i], [&](double) { return !should_stop(); });
    if (result.is_complete) on_frame(i, std::move(result.image), result.stats.totals.path_count);
  }
}

// The built-in point spread function depends on the frame's height, and a user's image does not.
Glare RenderEngine::get_glare(uint32_t frame_height) {
  const GlareOptions& options = config_.options.glare;
  const std::scoped_lock lock(glare_mutex_);
  if (!glare_.point_spread || (options.image.empty() && frame_height != glare_frame_height_)) {
    glare_ = make_glare(options, frame_height);
    glare_frame_height_ = frame_height;
  }
  return glare_;
}

bool RenderEngine::needs_host_film() const {
  const RenderOptions& options = config_.options;
  return get_sampling_limits(options).is_adaptive() || options.denoise ||
         is_glare_enabled(options.glare);
}

void RenderEngine::postprocess_frame(const FrameSettings& frame, Image& image) {
  Device& device = context_.get_device();
  if (config_.options.denoise) {
    const uint32_t factor = image.width / frame.region.width;
    const auto features = trace_denoiser_features(device, *device_scene_, frame, factor);
    context_.get_denoiser().denoise(image, features.albedo, features.normal);
    if (frame.path_settings.transparent && implies_transparency(config_.options))
      denoise_alpha(context_.get_denoiser(), features, image);
    downsample_subpixels(image, factor);
  }
  add_glare(image, get_glare(frame.height), device);
}

ImageWriteOptions RenderEngine::get_write_options(const FrameSettings& frame) const {
  const RenderOptions& options = config_.options;
  return {options.exposure, options.tonemap, has_output_alpha(options, frame), options.background};
}

std::vector<FileDigest> RenderEngine::write_frame(
    const fs::path& path, const FrameSettings& frame, const ColorImage& image,
    std::optional<double> depth_unit, const std::optional<Transform>& normal_transform) const {
  const std::vector<Pass>& passes = config_.options.passes;
  PassPixels pixels = trace_pass_groups(context_.get_device(), *device_scene_, frame, passes);
  if (auto& hits = pixels[static_cast<size_t>(PassGroup::Flow)]; !hits.empty())
    add_flow(frame, hits);
  if (normal_transform) rotate_passes(pixels, passes, *normal_transform);
  return write_with_passes(path, image, get_write_options(frame), {passes, pixels, depth_unit});
}

}  // namespace tiletrace
