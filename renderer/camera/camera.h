// Perspective and orthographic cameras, with a thin lens.
#pragma once

#include "renderer/camera/filter.h"
#include "renderer/math/ray.h"
#include "renderer/math/transform.h"
#include "renderer/sampling/warp.h"
#include "renderer/scene/view_offsets.h"

namespace tiletrace {

struct alignas(16) CameraView {
  Transform to_world;
  // The screen window is at distance 1, or at 0 for an orthographic camera.
  Vec2 top_left;
  Vec2 pixel_size;  // y is negative
  float aperture_radius;
  float focus_distance;
  float near_clip;
  float far_clip;
  bool orthographic;
  ViewOffsets offsets;
};

// `pixel` is relative to the image's top left corner. The ray's direction is normalized.
TT_GENERIC RayOf<Real> generate_camera_ray(const CameraView& camera, Vector2<Real> pixel,
                                           Vector2<Real> lens_sample) {
  using V = Vector3<Real>;
  const Real x = fmaf(pixel.x, camera.pixel_size.x, camera.top_left.x);
  const Real y = fmaf(pixel.y, camera.pixel_size.y, camera.top_left.y);
  V origin = camera.orthographic ? V{x, y, 0} : V{0, 0, 0};
  V direction = camera.orthographic ? V{0, 0, -1} : V{x, y, -1};
  if (camera.aperture_radius > 0) {
    const Vector2<Real> lens = sample_disk(lens_sample) * camera.aperture_radius;
    origin += {lens.x, lens.y, 0};
    direction = direction - V{lens.x, lens.y, 0} / camera.focus_distance;
  }
  origin = madd(direction, camera.near_clip, origin);
  direction = transform_vector(camera.to_world, direction);
  const Real direction_length = length(direction);
  return {transform_point(camera.to_world, origin), direction / direction_length,
          (camera.far_clip - camera.near_clip) * direction_length};
}

}  // namespace tiletrace
