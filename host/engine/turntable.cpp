#include "host/engine/turntable.h"

#include <cmath>

#include "host/engine/framing.h"
#include "host/image/srgb.h"
#include "host/image/webp_encoder.h"
#include "host/scene/subject_bounds.h"
#include "host/support/files.h"

namespace tiletrace {
namespace {

void check_turntable_options(const RenderOptions& options, const TaskOptions& task) {
  if (get_lowercase_extension(task.output) != ".webp") {
    throw UsageError(
        "--turntable needs a .webp file as --output; `tiletrace batch --layout orbit` writes "
        "separate images");
  }
  if (!task.checkpoint.empty() || !task.stats.empty() || !options.passes.empty() || options.frames)
    throw UsageError(
        "--turntable cannot be combined with --checkpoint, --stats, --passes or --frames");
}

// Moves the camera along its axis, so that it sees the sphere around `pivot` that contains `box`.
void fit_bounding_sphere(FrameSettings& frame, const Box& box, Vec3 pivot,
                         const RenderOptions& options) {
  Camera& camera = frame.camera;
  const Vec2 window =
      get_half_window({.fov = camera.fov}, to_float(frame.width) / to_float(frame.height));
  const float radius = length(max(abs(box.low - pivot), abs(box.high - pivot)));
  const float distance = radius / std::sin(std::atan(min(window.x, window.y)));
  camera.to_world.origin = madd(camera.to_world.z, distance, pivot);
  camera.focus_distance = options.focus.value_or(distance);
}

std::vector<FrameSettings> make_turntable_frames(const Scene& scene, const RenderOptions& options,
                                                 uint32_t frame_count) {
  FrameSettings first = make_frame_settings(scene, options);
  Box box = compute_subject_bounds(scene);
  if (is_empty(box)) box = {splat(-1), splat(1)};
  const Vec3 pivot =
      options.target ? convert_to_scene_space(*options.target, scene.origin) : get_center(box);
  if (find_scene_camera(scene, options) == nullptr && !options.eye)
    fit_bounding_sphere(first, box, pivot, options);
  const Vec3 up = normalize_or(options.up.value_or(scene.up_axis), scene.up_axis);
  std::vector<FrameSettings> frames(frame_count, first);
  for (uint32_t i = 1; i < frame_count; ++i) {
    const Transform rotation = make_rotation(up, 2 * kPi * to_float(i) / to_float(frame_count));
    frames[i].camera.to_world =
        make_translation(pivot) * rotation * make_translation(-pivot) * first.camera.to_world;
  }
  return frames;
}

}  // namespace

TaskResult render_turntable(RenderContext& context, const RenderConfig& config,
                            const TaskOptions& task, const TaskCallbacks& callbacks) {
  const Stopwatch stopwatch;
  const RenderOptions& options = config.options;
  check_turntable_options(options, task);
  Warnings warnings(options.strict);
  RenderEngine engine(context, config, warnings);
  TaskResult result{.protected_files = engine.list_input_files()};
  const OutputFile output{"--output", task.output};
  throw_if_overwrites_input({&output, 1}, result.protected_files);
  const std::vector<FrameSettings> frames =
      make_turntable_frames(engine.get_scene(), options, *task.turntable_frame_count);
  result.write_options = engine.get_write_options(frames[0]);
  WebpEncoder encoder(frames[0].region.width, frames[0].region.height, options.frame_rate);
  // The default lighting may move the cameras that it measures.
  std::vector<FrameSettings> measured_frames = frames;
  engine.build_scene(measured_frames);
  for (const std::string& message : warnings.get_messages()) callbacks.warning(message);

  context.report_cpu_fallback(callbacks.note);
  context.resolve_launch_settings(options.launch, callbacks.note);
  engine.upload_scene();
  for (uint32_t i = 0; i < frames.size(); ++i) {
    result.render = engine.render_image(frames[i], [&](double fraction) {
      return callbacks.progress((i + fraction) / static_cast<double>(frames.size()));
    });
    result.total_seconds = stopwatch.get_seconds();
    if (!result.render.is_complete) return result;
    engine.postprocess_frame(frames[i], result.render.image);
    encoder.add_frame(
        convert_to_srgb(result.render.image, make_display_transform(result.write_options)));
  }
  write_file(result.image_file = task.output, encoder.finish_file());
  result.total_seconds = stopwatch.get_seconds();
  return result;
}

}  // namespace tiletrace
