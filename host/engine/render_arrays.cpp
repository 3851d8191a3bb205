// The methods of RenderEngine that render frames into arrays in the device's memory.
#include <fmt/core.h>

#include <algorithm>

#include "host/engine/optical_flow.h"
#include "host/engine/render_engine.h"

namespace tiletrace {
namespace {

void check_frames(std::span<const FrameSettings> frames) {
  if (frames.empty()) throw Error("there are no views to render");
  const auto describe_frame = [](const FrameSettings& frame) {
    const auto [x, y, width, height] = frame.region;
    return fmt::format("{}x{} pixels at {},{} with {} samples", width, height, x, y,
                       frame.sample_count);
  };
  for (size_t i = 1; i < frames.size(); ++i) {
    if (frames[i].region == frames[0].region && frames[i].sample_count == frames[0].sample_count)
      continue;
    throw Error(fmt::format("view {} has {}, but view 0 has {}; the views of an array must match",
                            i, describe_frame(frames[i]), describe_frame(frames[0])));
  }
}

// The scene has the transforms of one view for the lifetime of this object.
class ScopedViewTransforms {
 public:
  ScopedViewTransforms(SceneEditor& editor, ViewTransforms& transforms, uint32_t view)
      : editor_(editor), transforms_(transforms), view_(view) {
    editor_.swap_view_transforms(transforms_, view_);
  }
  ~ScopedViewTransforms() { editor_.swap_view_transforms(transforms_, view_); }
  ScopedViewTransforms(const ScopedViewTransforms&) = delete;
  ScopedViewTransforms& operator=(const ScopedViewTransforms&) = delete;

 private:
  SceneEditor& editor_;
  ViewTransforms& transforms_;
  uint32_t view_;
};

}  // namespace

// Returns false if the views cannot share the uploaded scene.
bool RenderEngine::upload_views(const ViewTransforms& transforms, std::span<FrameSettings> frames) {
  // This pass reads the transforms of nodes, of which the device has only one set.
  if (std::ranges::count(config_.options.passes, "object_position", &Pass::name) > 0) return false;
  // After an exception, commit_edits() uploads the entire scene.
  std::shared_ptr<DeviceScene> scene = std::move(device_scene_);
  ChangedMemory changed;
  const std::vector<ViewOffsets> offsets = builder_->add_views(transforms, changed);
  context_.get_device().update(*scene, *builder_->get_data(), changed);
  device_scene_ = std::move(scene);
  for (size_t i = 0; i < offsets.size(); ++i) frames[i].offsets = offsets[i];
  return !offsets.empty();
}

// `progress` receives the number of completed frames, and keeps returning false once it has.
void RenderEngine::fill_arrays(std::span<const FrameSettings> frames, const ArrayTarget& target,
                               const ProgressCallback& progress) {
  Device& device = context_.get_device();
  const RenderOptions& options = config_.options;
  double completed_count = target.first_frame;
  const auto should_stop = [&] { return !progress(completed_count); };
  if (needs_host_film()) {
    for (uint32_t i = 0; i < frames.size() && !should_stop(); ++i, ++completed_count) {
      RenderResult result = render_image(
          frames[i], [&](double fraction) { return progress(completed_count + fraction); });
      if (!result.is_complete) return;
      postprocess_frame(frames[i], result.image);
      store_color(target, i, result.image);
      target.arrays.add_totals(result.stats.totals);
    }
  } else {
    // Its destructor waits for the launches, also when `progress` throws.
    TileScheduler scheduler(device, context_.get_launch_settings());
    const double paths_per_frame =
        static_cast<double>(get_pixel_count(frames[0].region)) * frames[0].sample_count;
    submit_color_array(scheduler, device_scene_, frames, target, [&] {
      const auto path_count = static_cast<double>(scheduler.get_totals().path_count);
      return !progress(completed_count + path_count / paths_per_frame);
    });
    scheduler.finish();
    target.arrays.add_totals(scheduler.get_totals());
    completed_count += static_cast<double>(frames.size());
  }
  trace_pass_arrays(device, *device_scene_, frames, options.passes, target, should_stop);
  if (!has_pass_group(options.passes, PassGroup::Flow)) return;
  for (uint32_t i = 0; i < frames.size() && !should_stop(); ++i) {
    Array<PassPixel> pixels(get_pixel_count(frames[i].region));
    device.trace_passes(*device_scene_, make_pass_view(frames[i], PassGroup::Flow), pixels.data());
    add_flow(frames[i], pixels);
    store_pass_group(target, i, options.passes, PassGroup::Flow, pixels);
  }
}

std::optional<FrameArrays> RenderEngine::render_arrays(const ArrayRequest& request,
                                                       const ProgressCallback& progress) {
  check_frames(request.frames);
  std::vector<FrameSettings> frames(request.frames.begin(), request.frames.end());
  if (has_pass_group(config_.options.passes, PassGroup::Flow)) {
    if (!request.transforms.empty())
      throw Error("optical flow does not support transforms for each view");
    for (size_t i = 0; i < frames.size() && frames.size() > 1; ++i)
      link_adjacent_views(frames[i], request.frames, i, 0);
  }
  std::optional<ViewTransforms> transforms;
  if (!request.transforms.empty()) {
    if (!editor_) throw Error("transforms for each view need an editable scene");
    transforms = editor_->compute_view_transforms(request.transforms, frames.size());
  }
  context_.finish_launches();
  if (editor_) commit_edits();

  std::optional<DisplayTransform> display;
  if (request.color_format == ColorFormat::Srgb8)
    display = make_display_transform(get_write_options(frames[0]));
  FrameArrays arrays =
      allocate_frame_arrays(context_.get_device(), frames, display, config_.options.passes);
  const auto frame_count = static_cast<double>(frames.size());
  bool should_continue = true;
  const auto report_progress = [&](double completed_count) {
    if (should_continue && progress) should_continue = progress(completed_count / frame_count);
    return should_continue;
  };
  if (!transforms || upload_views(*transforms, frames)) {
    fill_arrays(frames, {arrays, display, 0}, report_progress);
  } else {
    for (uint32_t i = 0; i < frames.size() && should_continue; ++i) {
      const ScopedViewTransforms scope(*editor_, *transforms, i);
      commit_edits();
      fill_arrays({&frames[i], 1}, {arrays, display, i}, report_progress);
    }
    commit_edits();
  }
  if (!report_progress(frame_count)) return {};
  return arrays;
}

}  // namespace tiletrace
