#include "host/engine/frame_options.h"

#include <fmt/core.h>

#include <cmath>

#include "host/engine/figure_options.h"
#include "host/engine/floor_options.h"
#include "host/engine/framing.h"
#include "host/engine/timeline.h"
#include "host/support/limits.h"

namespace tiletrace {
namespace {

constexpr uint32_t kDefaultWidth = 1280;
constexpr uint32_t kDefaultHeight = 768;
constexpr uint32_t kDefaultSampleCount = 128;
constexpr uint32_t kDefaultMaxBounces = 16;

void choose_resolution(FrameSettings& frame, const Scene& scene, const RenderOptions& options) {
  const Camera* camera = find_scene_camera(scene, options);
  const uint32_t default_width =
      camera != nullptr && camera->aspect
          ? std::lround(clamp(*camera->aspect, 0.1F, 10.0F) * kDefaultHeight)
          : kDefaultWidth;
  frame.width = options.width.value_or(scene.settings.width.value_or(default_width));
  frame.height = options.height.value_or(scene.settings.height.value_or(kDefaultHeight));
  frame.region = {0, 0, frame.width, frame.height};
  if (const auto& crop = scene.settings.crop; crop && !options.width) {
    frame.region = {(*crop)[0], (*crop)[1], (*crop)[2], (*crop)[3]};
  }
  const auto [x, y, width, height] = frame.region = options.crop.value_or(frame.region);
  if (x + width > frame.width || y + height > frame.height) {
    throw UsageError(fmt::format("--crop: {},{},{},{} extends outside the {}x{} frame", x, y, width,
                                 height, frame.width, frame.height));
  }
  if (get_pixel_count(frame.region) > limits::kMaxImagePixels) {
    throw UsageError(fmt::format("--size: {}x{} exceeds the limit of {} pixels", width, height,
                                 limits::kMaxImagePixels));
  }
}

// Extends the view vertically if the frame is narrower than the camera's own aspect ratio, by more
// than the rounding of its width.
void fit_camera_view(FrameSettings& frame) {
  Camera& camera = frame.camera;
  const float full_width = camera.aspect.value_or(0) * static_cast<float>(frame.height);
  if (std::round(full_width) <= static_cast<float>(frame.width)) return;
  const float scale = full_width / static_cast<float>(frame.width);
  camera.ortho_extent *= scale;
  camera.fov = min(2 * std::atan(scale * std::tan(radians(camera.fov) / 2)) / radians(1), 179.9F);
}

}  // namespace

FrameSettings make_frame_settings(const Scene& scene, const RenderOptions& options,
                                  const std::optional<Camera>& camera) {
  const SceneSettings& settings = scene.settings;
  FrameSettings frame;
  choose_resolution(frame, scene, options);
  frame.sample_count =
      options.sample_count.value_or(settings.sample_count.value_or(kDefaultSampleCount));
  frame.seed = options.seed;
  frame.pass_alpha_threshold = options.pass_alpha_threshold.value_or(frame.pass_alpha_threshold);
  frame.path_settings = {
      options.max_bounces.value_or(settings.max_bounces.value_or(kDefaultMaxBounces)),
      options.filter.value_or(settings.filter.value_or(Filter{})),
      options.clamp,
      options.roulette,
      options.background ||
          options.transparent.value_or(settings.transparent || implies_transparency(options)),
      settings.hide_emitters};
  frame.path_settings.wireframe = get_wireframe_style(options);
  const float aspect = static_cast<float>(frame.width) / static_cast<float>(frame.height);
  frame.camera = camera ? *camera : choose_camera(scene, options, aspect);
  // A camera that the options have moved no longer follows the animation.
  if (const Camera* original = find_scene_camera(scene, options);
      original != nullptr && original->to_world != frame.camera.to_world) {
    frame.camera.rig_node = {};
  }
  frame.scene_time = get_scene_time(options, get_frame_range(options).first);
  if (!camera && !options.fov && !options.ortho_height) fit_camera_view(frame);
  return frame;
}

bool has_output_alpha(const RenderOptions& options, const FrameSettings& frame) {
  return options.background ? options.transparent.value_or(false) : frame.path_settings.transparent;
}

SamplingLimits get_sampling_limits(const RenderOptions& options) {
  return {0, options.sample_count.value_or(limits::kMaxSampleCount), options.time_limit,
          options.noise_threshold};
}

RenderOptions resolve_options(RenderOptions options, const FrameSettings& frame) {
  if (!get_sampling_limits(options).is_adaptive()) options.sample_count = frame.sample_count;
  options.width = frame.width;
  options.height = frame.height;
  options.crop = frame.region;
  options.max_bounces = frame.path_settings.max_bounces;
  options.filter = frame.path_settings.filter;
  options.transparent = has_output_alpha(options, frame);
  options.aperture = frame.camera.aperture_radius;
  if (options.camera == 0) options.camera.reset();
  const Camera& camera = frame.camera;
  if (!camera.orthographic && camera.fov_axis == Camera::FovAxis::Y) options.fov = camera.fov;
  return options;
}

}  // namespace tiletrace
