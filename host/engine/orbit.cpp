#include "host/engine/orbit.h"

#include <algorithm>
#include <cmath>

#include "host/render/frame_settings.h"
#include "host/scene/closest_hit.h"
#include "host/scene/subject_bounds.h"

namespace tiletrace {
namespace {

float get_size(const Box& box) { return max_component(box.high - box.low); }

float get_center_depth(const Box& box, const Camera& camera) {
  return dot(camera.to_world.origin - get_center(box), camera.to_world.z);
}

// Whether the box is around the camera's axis, and about as large as the view at most.
bool fits_view(const Box& box, const Camera& camera) {
  constexpr float kMaxRelativeSize = 1.25F;
  const float depth = get_center_depth(box, camera);
  if (is_empty(box) || !(depth > 0)) return false;
  const Vec2 window = get_half_window(camera, camera.aspect.value_or(1));
  const float view_size = 2 * max(window.x, window.y) * (camera.orthographic ? 1 : depth);
  return get_size(box) <= kMaxRelativeSize * view_size &&
         may_intersect(box, Ray{camera.to_world.origin, -camera.to_world.z});
}

std::vector<Box> list_object_bounds(const Scene& scene) {
  std::vector<Box> shape_bounds(scene.shapes.size());
  std::ranges::transform(scene.shapes, shape_bounds.begin(),
                         [](const Shape& shape) { return compute_bounds(shape); });
  std::vector<Box> boxes;
  for (const Instance& instance : scene.instances) {
    if (instance.is_visible && !is_empty(shape_bounds[instance.shape]))
      boxes.push_back(transform_box(instance.to_world, shape_bounds[instance.shape]));
  }
  for (const Sphere& sphere : scene.spheres)
    boxes.push_back({sphere.center - splat(sphere.radius), sphere.center + splat(sphere.radius)});
  return boxes;
}

}  // namespace

Transform make_up_frame(Vec3 up) {
  const Vec3 front = fabsf(up.z) > 0.9F ? Vec3{0, -up.z, 0} : Vec3{0, 0, 1};
  const Vec3 right = normalize(cross(up, front));
  return {right, up, cross(right, up)};
}

OrbitAngles get_orbit_angles(Vec3 back, Vec3 up) {
  const Vec3 local = transform_transposed(make_up_frame(up), back);
  return {std::atan2(local.x, local.z), asinf(clamp(local.y, -1.0F, 1.0F))};
}

Transform make_orbit_pose(Vec3 target, Vec3 up, OrbitAngles angles, float distance) {
  const auto [azimuth, elevation] = angles;
  const Transform frame = make_up_frame(up);
  const Vec3 right = transform_vector(frame, Vec3{cosf(azimuth), 0, -sinf(azimuth)});
  const Vec3 back = transform_vector(frame, Vec3{sinf(azimuth) * cosf(elevation), sinf(elevation),
                                                 cosf(azimuth) * cosf(elevation)});
  return {right, cross(back, right), back, madd(back, distance, target)};
}

// An ordinary view has no roll, and looks slightly down. A camera whose right vector is an axis has
// no roll about two others, so the costs also favor the common conventions, +y and then +z.
Vec3 infer_up_axis(const Transform& pose) {
  struct Candidate {
    Vec3 axis;
    float cost;  // degrees, like the following constants
  };
  constexpr Candidate kCandidates[] = {{{0, 1, 0}, 0},   {{0, 0, 1}, 15}, {{0, -1, 0}, 60},
                                       {{0, 0, -1}, 60}, {{1, 0, 0}, 60}, {{-1, 0, 0}, 60}};
  constexpr float kTypicalElevation = 20;
  constexpr float kMinRoll = 1;
  constexpr float kRollCost = 30;
  const auto get_cost = [&pose](const Candidate& candidate) {
    const Vec3 up = transform_transposed(pose, candidate.axis);
    const bool is_pole = fabsf(up.z) > 0.9999F;
    const float roll = is_pole ? 0 : std::atan2(fabsf(up.x), up.y) / radians(1);
    const float elevation = asinf(clamp(up.z, -1.0F, 1.0F)) / radians(1);
    return candidate.cost + fabsf(elevation - kTypicalElevation) +
           (roll > kMinRoll ? kRollCost + roll : 0);
  };
  return std::ranges::min(kCandidates, {}, get_cost).axis;
}

std::optional<CameraSubject> find_camera_subject(const Scene& scene, const Camera& camera) {
  const Box bounds = compute_subject_bounds(scene);
  if (fits_view(bounds, camera)) return CameraSubject{get_center_depth(bounds, camera), true};
  const Vec3 forward = -camera.to_world.z;
  const Ray ray{madd(forward, camera.near_clip, camera.to_world.origin), forward};
  const float hit_t = find_closest_hit_t(scene, ray);
  if (!(hit_t < kLargeFloat)) return std::nullopt;
  const Vec3 point = madd(forward, hit_t, ray.origin);
  CameraSubject subject{camera.near_clip + hit_t, false};
  float max_size = 0;
  for (const Box& box : list_object_bounds(scene)) {
    const bool contains_hit =
        max_component(max(box.low - point, point - box.high)) <= 1e-4F * hit_t;
    if (!contains_hit || get_size(box) <= max_size || !fits_view(box, camera)) continue;
    max_size = get_size(box);
    subject.distance = get_center_depth(box, camera);
  }
  return subject;
}

}  // namespace tiletrace
