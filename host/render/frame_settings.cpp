#include "host/render/frame_settings.h"

#include <cmath>

namespace tiletrace {

Vec2 get_half_window(const Camera& camera, float aspect) {
  using Axis = Camera::FovAxis;
  const float half_extent =
      (camera.orthographic ? camera.ortho_extent / 2 : std::tan(radians(camera.fov) / 2)) /
      camera.zoom;
  const Axis axis = camera.fov_axis;
  const bool is_horizontal = axis == Axis::X || (axis == Axis::Smaller && aspect < 1) ||
                             (axis == Axis::Larger && aspect > 1);
  const float half_height = half_extent / (axis == Axis::Diagonal ? std::hypot(aspect, 1.0F)
                                                                  : (is_horizontal ? aspect : 1));
  return {half_height * aspect, half_height};
}

CameraView make_camera_view(const FrameSettings& frame) {
  const Camera& camera = frame.camera;
  const Vec2 size{static_cast<float>(frame.width), static_cast<float>(frame.height)};
  const Vec2 half = get_half_window(camera, size.x / size.y);
  return {camera.to_world,
          {half.x * (2 * camera.shift.x - 1), half.y * (1 - 2 * camera.shift.y)},
          {2 * half.x / size.x, -2 * half.y / size.y},
          camera.aperture_radius,
          camera.focus_distance,
          camera.near_clip,
          min(camera.far_clip, kLargeFloat),
          camera.orthographic,
          frame.offsets};
}

}  // namespace tiletrace
