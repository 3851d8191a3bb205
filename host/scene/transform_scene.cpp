#include "host/scene/transform_scene.h"

#include "host/scene/bounds.h"

namespace tiletrace {
namespace {

// Normalizes the largest entry to 1, so that products of entries stay in range.
Transform normalize_scale(const Transform& t) {
  const float size = max_component(max(abs(t.x), max(abs(t.y), abs(t.z))));
  return {t.x / size, t.y / size, t.z / size};
}

}  // namespace

bool swaps_handedness(const Transform& transform) {
  return determinant(normalize_scale(transform)) < 0;
}

Transform make_normal_transform(const Transform& transform) {
  const Transform t = normalize_scale(transform);
  const float sign = swaps_handedness(transform) ? -1.0F : 1.0F;
  return {cross(t.y, t.z) * sign, cross(t.z, t.x) * sign, cross(t.x, t.y) * sign};
}

bool is_invertible(const Transform& transform) {
  const auto [x, y, z, origin] = inverse(transform);
  return is_finite(x) && is_finite(y) && is_finite(z) && is_finite(origin);
}

Transform pad_zero_axis(Transform t) {
  constexpr float kRelativeLength = 1e-6F;
  const auto pad_axis = [](Vec3& axis, Vec3 a, Vec3 b) {
    if (axis == splat(0)) axis = normalize_or(cross(a, b), {}) * (kRelativeLength * length(a));
  };
  pad_axis(t.x, t.y, t.z);
  pad_axis(t.y, t.z, t.x);
  pad_axis(t.z, t.x, t.y);
  return t;
}

std::optional<Transform> make_rigid_pose(const Transform& to_world) {
  const Vec3 back = normalize_or(to_world.z, {});
  const Vec3 right = normalize_or(cross(to_world.y, back), {});
  if (right == splat(0) || !is_finite(to_world.origin)) return std::nullopt;
  return Transform{right, cross(back, right), back, to_world.origin};
}

bool is_built_statically(const Instance& instance) {
  return instance.is_visible && (!instance.is_dynamic || !is_invertible(instance.to_world));
}

void rotate_environment(Scene& scene, const Transform& rotation) {
  if (scene.environment) scene.environment->to_world = rotation * scene.environment->to_world;
}

void transform_scene(Scene& scene, const Transform& transform) {
  const float scale = length(transform.x);
  const Transform rotation{
      transform.x / scale, transform.y / scale, transform.z / scale, {0, 0, 0}};
  rotate_environment(scene, rotation);
  scene.origin = transform_vector(transform, scene.origin);
  for (Instance& instance : scene.instances) instance.to_world = transform * instance.to_world;
  for (Node& node : scene.nodes) node.to_world = transform * node.to_world;
  for (SceneRig& rig : scene.rigs) rig.to_world = transform * rig.to_world;
  if (auto& bounds = scene.animated_bounds) bounds = transform_box(transform, *bounds);
  for (Sphere& sphere : scene.spheres) {
    sphere.center = transform_point(transform, sphere.center);
    sphere.radius *= scale;
    sphere.orientation = rotation * sphere.orientation;
  }
  // Light intensities, absorption and bump heights are rescaled to preserve the rendered image.
  for (PunctualLight& light : scene.punctual_lights) {
    light.position = transform_point(transform, light.position);
    light.direction = transform_vector(rotation, light.direction);
    if (light.range < kLargeFloat) light.range = min(light.range * scale, kLargeFloat);
    if (light.projection) light.projection->to_world = rotation * light.projection->to_world;
    if (light.kind != PunctualLight::Kind::Sun) light.strength *= square(scale);
  }
  for (Material& material : scene.materials) {
    material.absorption = material.absorption / scale;
    if (material.tangent_space == TangentSpace::Mitsuba) material.bump_map.value *= scale;
  }
  for (Camera& camera : scene.cameras) {
    const Vec3 eye = transform_point(transform, camera.to_world.origin);
    camera.to_world = rotation * camera.to_world;
    camera.to_world.origin = eye;
    for (float* size : {&camera.ortho_extent, &camera.aperture_radius, &camera.focus_distance,
                        &camera.near_clip, &camera.far_clip}) {
      *size = min(*size * scale, kLargeFloat);
    }
  }
}

}  // namespace tiletrace
