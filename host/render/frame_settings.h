// The parameters of one frame, with the options and the scene's own settings applied.
#pragma once

#include "host/render/tiles.h"
#include "host/scene/scene.h"
#include "renderer/integrator/path.h"

namespace tiletrace {

// The frame that optical flow leads to.
struct AdjacentFrame {
  Camera camera;
  double scene_time = 0;
};

struct FrameSettings {
  uint32_t width = 0;  // of the uncropped frame
  uint32_t height = 0;
  Region region;  // the crop window
  uint32_t sample_count = 0;
  uint32_t seed = 0;
  PathSettings path_settings;
  Camera camera;
  float pass_alpha_threshold = 0.05F;
  double scene_time = 0;  // seconds
  // By default, they are one frame interval away, and have `camera` as the scene animates it.
  std::optional<AdjacentFrame> previous, next;
  ViewOffsets offsets;  // from SceneBuilder::add_views
};

// Half the width and height of the camera's window, at distance 1 for a perspective camera.
// `aspect` is the frame's width divided by its height.
Vec2 get_half_window(const Camera& camera, float aspect);

CameraView make_camera_view(const FrameSettings& frame);

}  // namespace tiletrace
