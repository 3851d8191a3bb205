#include "host/engine/framing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/engine/camera_fit.h"
#include "host/engine/orbit.h"
#include "host/render/frame_settings.h"
#include "host/scene/closest_hit.h"
#include "host/scene/front_faces.h"
#include "host/scene/subject_bounds.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

// A three-quarter view from +z, or along the normal of a flat model. A scene without an environment
// is probably an interior with a black exterior, so it is viewed along the z axis.
Vec3 choose_view_direction(Vec3 size, bool has_environment) {
  constexpr float kMaxFlatRatio = 0.2F;
  if (size.z <= kMaxFlatRatio * min(size.x, size.y)) return {0, 0, 1};
  if (size.x <= kMaxFlatRatio * min(size.y, size.z)) return {1, 0, 0};
  if (size.y <= kMaxFlatRatio * min(size.x, size.z)) return normalize({0.2F, 0.8F, 0.6F});
  return has_environment ? normalize({0.47F, 0.34F, 0.81F}) : Vec3{0, 0, 1};
}

// `view_back` points from the target to the eye. `user_up` overrides `up_axis`.
Transform make_camera_pose(Vec3 origin, Vec3 view_back, std::optional<Vec3> user_up,
                           Vec3 up_axis = {0, 1, 0}) {
  const Vec3 back = normalize_or(view_back, splat(0));
  if (back == splat(0)) throw UsageError("--eye and --target are the same point");
  const Vec3 up_at_pole = up_axis.y != 0 ? Vec3{0, 0, -1} : Vec3{0, 1, 0};
  const Vec3 up = user_up.value_or(fabsf(dot(back, up_axis)) > 0.99999F ? up_at_pole : up_axis);
  if (length(cross(normalize_or(up, splat(0)), back)) < 1e-6F) {
    throw UsageError(
        fmt::format("--up: {},{},{} is zero or parallel to the view direction", up.x, up.y, up.z));
  }
  Transform pose = look_at(back, splat(0), normalize_or(up, up));
  pose.origin = origin;
  return pose;
}

// --eye, --target and --up, in the scene's coordinates.
struct PoseOverrides {
  std::optional<Vec3> eye, target, up;
};

bool has_orbit_angles(const RenderOptions& options) { return options.azimuth || options.elevation; }

// Rotates the camera about the point at its focus distance. An angle that the options leave unset
// is kept, but the elevation is raised to `min_elevation` degrees.
void orbit_camera(Camera& camera, const Scene& scene, const RenderOptions& options,
                  float min_elevation = -90) {
  const Vec3 up = normalize_or(options.up.value_or(scene.up_axis), scene.up_axis);
  const Transform& pose = camera.to_world;
  OrbitAngles angles = get_orbit_angles(pose.z, up);
  if (options.azimuth) angles.azimuth = radians(*options.azimuth);
  angles.elevation = options.elevation ? radians(*options.elevation)
                                       : max(angles.elevation, radians(min_elevation));
  const float distance = camera.focus_distance;
  camera.to_world = make_orbit_pose(madd(pose.z, -distance, pose.origin), up, angles, distance);
  // The file's clipping planes apply only to its original position.
  camera.near_clip = 0;
  camera.far_clip = kLargeFloat;
}

// Returns the unit vector from the subject to the camera.
Vec3 choose_back_direction(const Scene& scene, const Box& box, bool has_floor) {
  const Transform frame = make_up_frame(scene.up_axis);
  const Vec3 size = abs(transform_transposed(frame, box.high - box.low));
  const Vec3 direction = choose_view_direction(size, scene.environment || has_floor);
  return orient_toward_front_faces(scene, box, transform_vector(frame, direction));
}

// In degrees. It keeps the floor's horizon out of the view, unless the lens is very wide.
float get_min_elevation(const Camera& camera, const RenderOptions& options) {
  if (options.floor == FloorKind::None) return -90;
  const float half_fov = std::atan(get_half_window(camera, 1).y) / radians(1);
  return camera.orthographic ? 20 : clamp(half_fov + 1, 20.0F, 45.0F);
}

void frame_model(Camera& camera, const Scene& scene, const RenderOptions& options,
                 const PoseOverrides& pose, float aspect) {
  Box box = pose.eye && pose.target ? Box{} : compute_subject_bounds(scene);
  if (is_empty(box)) box = {splat(-1), splat(1)};
  const Vec3 target = pose.target.value_or(get_center(box));
  const bool has_floor = options.floor != FloorKind::None;
  const Vec3 back = pose.eye ? *pose.eye - target : choose_back_direction(scene, box, has_floor);
  camera.to_world = make_camera_pose(pose.eye.value_or(target), back, pose.up, scene.up_axis);
  camera.focus_distance = pose.eye ? length(back) : 0;
  if (has_orbit_angles(options) || (has_floor && !pose.eye))
    orbit_camera(camera, scene, options, pose.eye ? -90 : get_min_elevation(camera, options));
  if (pose.eye) return;

  camera.is_automatic = true;
  const Transform& axes = camera.to_world;
  const Vec2 window = get_half_window({.fov = camera.fov}, aspect);
  Vec3 offset{0, 0, compute_box_distance(box, axes, window)};
  if (options.framing == Framing::Box && !has_orbit_angles(options) && !has_floor) {
    camera.focus_distance = offset.z;
    camera.to_world.origin = madd(back, offset.z, target);  // rounds as stored cameras did
    return;
  }
  if (options.framing != Framing::Box && !camera.orthographic) {
    offset = fit_silhouette(scene, box, axes, window, !pose.target);
  } else if (options.framing != Framing::Box && !pose.target) {
    const Vec2 center = find_silhouette_center(scene, box, axes);
    offset = {center.x, center.y, offset.z};
  }
  camera.focus_distance = offset.z;
  camera.to_world.origin = transform_point(axes, offset);
}

// The focus distance, or else the distance to the hit at the image center, or else to the center of
// the part of the scene bounds that is in front of the camera.
float estimate_subject_distance(const Camera& camera, const Scene& scene) {
  if (camera.aperture_radius > 0) return camera.focus_distance;
  const Vec3 forward = -camera.to_world.z;
  const float hit_t =
      find_closest_hit_t(scene, {madd(forward, camera.near_clip, camera.to_world.origin), forward});
  if (hit_t < kLargeFloat) return camera.near_clip + hit_t;
  const Box box = compute_subject_bounds(scene);
  if (is_empty(box)) return 1;
  const float center_depth = dot(camera.to_world.origin - get_center(box), camera.to_world.z);
  const float half_depth = dot(box.high - box.low, abs(camera.to_world.z)) / 2;
  const float distance = max(center_depth, (center_depth + half_depth) / 2);
  return distance > 0 ? distance : 1.0F;
}

// Without --target, the camera remains pointed at its original subject.
void move_camera(Camera& camera, const Scene& scene, const PoseOverrides& pose, Vec3 up_axis) {
  const Transform original = camera.to_world;
  const Vec3 eye = pose.eye.value_or(original.origin);
  const Vec3 back = pose.target ? eye - *pose.target
                                : madd(original.z, estimate_subject_distance(camera, scene),
                                       eye - original.origin);
  camera.to_world = make_camera_pose(eye, back, pose.up, up_axis);
  camera.focus_distance = length(back);
  if (!pose.eye) return;
  // The file's clipping planes apply only to its original position.
  camera.near_clip = 0;
  camera.far_clip = kLargeFloat;
}

// Applies the pose options to one of the scene's cameras.
void adjust_camera(Camera& camera, const Scene& scene, const RenderOptions& options,
                   const PoseOverrides& pose) {
  const bool is_moved = pose.eye || pose.target || pose.up;
  if (is_moved) {
    // --z-up states the axis, and has already rotated it to +y.
    move_camera(camera, scene, pose, options.z_up ? Vec3{0, 1, 0} : infer_up_axis(camera.to_world));
  } else if (has_orbit_angles(options)) {
    const std::optional<CameraSubject> subject = find_camera_subject(scene, camera);
    camera.focus_distance = subject ? subject->distance : estimate_subject_distance(camera, scene);
  } else if (options.aperture && !options.focus) {
    camera.focus_distance = estimate_subject_distance(camera, scene);
  }
  if (has_orbit_angles(options)) orbit_camera(camera, scene, options);
}

const Camera& find_named_camera(const Scene& scene, const std::string& name) {
  for (const auto member : {&Camera::name, &Camera::lens_name}) {
    const auto found = std::ranges::find(scene.cameras, name, member);
    if (found != scene.cameras.end()) return *found;
  }
  const auto format_name = [](const Camera& camera) { return quote_excerpt(camera.name); };
  throw UsageError(
      fmt::format("--camera: no camera is named {}; the scene has {}", quote_excerpt(name),
                  scene.cameras.empty() ? "none" : join_names(scene.cameras, format_name)));
}

}  // namespace

const Camera* find_scene_camera(const Scene& scene, const RenderOptions& options) {
  if (options.camera_selection == CameraSelection::All)
    throw UsageError("--camera all needs the command `tiletrace render` or `tiletrace batch`");
  if (!options.camera_name.empty()) return &find_named_camera(scene, options.camera_name);
  if (options.camera && *options.camera >= scene.cameras.size()) {
    throw UsageError(fmt::format("--camera: index {} is out of range; the scene has {} cameras",
                                 *options.camera, scene.cameras.size()));
  }
  if (scene.cameras.empty()) return nullptr;
  // An editable scene stores its automatic camera, which is framed anew only for other angles.
  const Camera& camera = scene.cameras[options.camera.value_or(0)];
  const bool is_framed_anew = camera.is_automatic
                                  ? has_orbit_angles(options)
                                  : options.camera_selection == CameraSelection::Automatic;
  return is_framed_anew ? nullptr : &camera;
}

RenderOptions select_camera(RenderOptions options, const Scene& scene, uint32_t index) {
  options.camera_selection = CameraSelection::Single;
  if (!scene.cameras.empty()) options.camera = index;
  return options;
}

Camera choose_camera(const Scene& scene, const RenderOptions& options, float aspect) {
  const Camera* scene_camera = find_scene_camera(scene, options);
  Camera camera = scene_camera != nullptr ? *scene_camera : Camera{};
  if (options.fov || options.ortho_height) {
    camera.fov_axis = Camera::FovAxis::Y;
    camera.fov = options.fov.value_or(camera.fov);
    camera.orthographic = options.ortho_height.has_value();
    camera.ortho_extent = options.ortho_height.value_or(0);
  }
  camera.zoom = options.zoom;
  PoseOverrides pose{.up = options.up};
  if (options.eye) pose.eye = convert_to_scene_space(*options.eye, scene.origin);
  if (options.target) pose.target = convert_to_scene_space(*options.target, scene.origin);
  if (scene_camera == nullptr) {
    frame_model(camera, scene, options, pose, aspect);
  } else {
    adjust_camera(camera, scene, options, pose);
  }
  // The lower part of an orthographic view may start below the floor, where rays would miss it.
  constexpr float kRelativeRayExtension = 10;
  if (options.ortho_height && options.floor != FloorKind::None && !pose.eye &&
      camera.near_clip == 0)
    camera.near_clip = -kRelativeRayExtension * camera.ortho_extent / camera.zoom;
  camera.aperture_radius = options.aperture.value_or(camera.aperture_radius);
  camera.focus_distance = options.focus.value_or(camera.focus_distance);
  return camera;
}

}  // namespace tiletrace
