#include "host/batch/animation_frames.h"

#include <algorithm>
#include <utility>

#include "host/engine/optical_flow.h"
#include "host/engine/timeline.h"
#include "host/support/limits.h"

namespace tiletrace {

void add_animation_frames(ViewPlan& plan, const RenderEngine& engine,
                          const ViewOptions& view_options) {
  const std::vector<FrameSettings> views = std::exchange(plan.frames, {});
  const RenderOptions& options = engine.get_config().options;
  const bool moves_camera = view_options.moves_camera;
  if (moves_camera && !options.frames) throw UsageError("--moving-camera needs --frames");
  const auto [first, last] = get_frame_range(options);
  const size_t views_per_frame = moves_camera ? 1 : views.size();
  const size_t image_count = (last - first + 1) * views_per_frame;
  if (image_count > limits::kMaxViewCount) {
    throw UsageError(fmt::format("--frames and --views give {} images; the maximum is {}",
                                 image_count, limits::kMaxViewCount));
  }
  for (size_t i = 0; i < image_count; ++i) {
    const auto offset = static_cast<uint32_t>(i / views_per_frame);
    const uint32_t number = first + offset;
    const auto view = static_cast<uint32_t>((moves_camera ? number : i) % views.size());
    FrameSettings& frame =
        plan.frames.emplace_back(engine.make_animation_frame(views[view], number));
    frame.seed += number * views.size();
    if (moves_camera || (!options.frames && views.size() > 1))
      link_adjacent_views(frame, views, view, moves_camera ? 1 / options.frame_rate : 0);
    if (!has_animation_options(options)) continue;
    plan.metadata.frame_times.push_back(
        {number, view, frame.scene_time, static_cast<double>(offset) / std::max(last - first, 1U)});
  }
}

}  // namespace tiletrace
