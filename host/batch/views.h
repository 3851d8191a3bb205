// Transforms a scene to world space and chooses its cameras.
#pragma once

#include "host/batch/options.h"

namespace tiletrace {

struct ViewPlan {
  std::vector<FrameSettings> frames;
  SceneMetadata metadata;
  UpAxis world_up = UpAxis::Y;
  Transform to_world;  // from render space, which has +y up, to world space
};

// Transforms the scene and its environment. Random choices depend only on --seed and `scene_name`.
ViewPlan plan_views(Scene& scene, const RenderOptions& options, const ViewOptions& views,
                    std::string_view scene_name);

// Views override a config file's camera pose, but not its lens.
RenderOptions remove_pose_options(RenderOptions options);

// The distance from `target` at which the box's bounding sphere fills the field of view.
float compute_fit_distance(const Box& box, Vec3 target, FrameSettings frame);

// Sets the frame's pose and lens. At another resolution, the horizontal field of view is preserved.
void apply_file_camera(FrameSettings& frame, const CameraFrame& source,
                       const Transform& from_world);

// The frame's camera in world space.
CameraFrame make_camera_frame(const FrameSettings& frame, const Transform& to_world);

}  // namespace tiletrace
