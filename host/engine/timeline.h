// Applies the animation options: the times of the frames, the first pose, and the files' names.
#pragma once

#include "host/engine/render_options.h"
#include "host/render/frame_settings.h"
#include "host/scene/animator.h"

namespace tiletrace {

// "A-B", or a single frame. Throws UsageError.
FrameRange parse_frame_range(std::string_view text);
// A number, or a fraction such as "1/24", from `min_value` to `max_value`. Throws UsageError.
double parse_fraction(std::string_view text, double min_value, double max_value);

// Without these options, a scene keeps the default pose of its file.
bool has_animation_options(const RenderOptions& options);

// --frames, or else frame 0 alone.
FrameRange get_frame_range(const RenderOptions& options);
double get_scene_time(const RenderOptions& options, uint32_t frame_number);

// Selects the clips, sets Scene::animated_bounds if there are several frames, and leaves `scene` in
// the pose of the first frame.
Animator start_animation(Scene& scene, const RenderOptions& options, const Location& location,
                         Warnings& warnings);

// The frame number replaces the last run of '#' in the file's name. Without one, "a.png" gives
// "a_0007.png".
std::filesystem::path get_frame_path(const std::filesystem::path& pattern, uint32_t frame_number);

}  // namespace tiletrace
