#include "host/import/model/lights.h"

#include "host/import/gltf/light_units.h"
#include "host/scene/bounds.h"

namespace tiletrace::model {
namespace {

// Returns nothing if the projection or the transform is degenerate.
std::optional<Camera> convert_camera(const ModelCamera& source, const Transform& to_world) {
  Camera camera;
  camera.name = source.name;
  camera.fov_axis = source.fov_axis;
  if (source.ortho_extent > 0 && source.ortho_extent < kLargeFloat) {
    camera.orthographic = true;
    camera.ortho_extent = source.ortho_extent;
  } else if (source.fov > 0 && source.fov < 180) {
    camera.fov = source.fov;
  } else {
    return std::nullopt;
  }
  if (source.aspect > 0 && source.aspect < kLargeFloat) camera.aspect = source.aspect;
  const Vec3 back = normalize_or(to_world.z, {});
  const Vec3 right = normalize_or(cross(to_world.y, back), {});
  if (right == splat(0)) return std::nullopt;
  camera.to_world = {right, cross(back, right), back, to_world.origin};
  return camera;
}

PunctualLight convert_light(const ModelLight& source, const Transform& to_world) {
  PunctualLight light;
  light.kind = source.kind;
  light.strength = min(max(source.color, splat(0)), splat(1e12F));
  light.position = to_world.origin;
  light.direction = normalize_or(-to_world.z, {0, -1, 0});
  if (source.outer_angle > 0) light.outer_angle = min(source.outer_angle, kPi / 2);
  if (source.inner_angle > 0) light.inner_angle = min(source.inner_angle, light.outer_angle);
  return light;
}

// These formats' lights have no physical unit, and by default no attenuation: an intensity of 1
// fully lights a white surface at any distance. That is reproduced at the center of the scene.
void convert_unitless_lights(Scene& scene) {
  const Box bounds = compute_bounds(scene);
  float max_intensity = 1;
  for (const PunctualLight& light : scene.punctual_lights)
    max_intensity = max(max_intensity, max_component(light.strength));
  for (PunctualLight& light : scene.punctual_lights) {
    light.strength *= kPi / max_intensity;
    if (light.kind == PunctualLight::Kind::Sun || is_empty(bounds)) continue;
    const float distance =
        max(length(light.position - get_center(bounds)), length(bounds.high - bounds.low) / 4);
    light.strength *= square(min(distance, 1e14F));
  }
}

}  // namespace

void add_cameras_and_lights(const Model& model, uint32_t rig, Scene& scene) {
  for (const ModelCamera& source : model.cameras) {
    if (const auto camera = convert_camera(source, model.nodes[source.node].pose.to_world))
      scene.cameras.emplace_back(*camera).rig_node = {rig, source.node};
  }
  for (const ModelLight& source : model.lights) {
    if (!is_finite(source.color) || max_component(source.color) <= 0) continue;
    PunctualLight light = convert_light(source, model.nodes[source.node].pose.to_world);
    if (model.is_from_blender() && light.kind != PunctualLight::Kind::Sun)
      light.strength *= 1 / (4 * kPi);
    light.rig_node = {rig, source.node};
    scene.punctual_lights.push_back(light);
  }
  if (scene.punctual_lights.empty() || scene.instances.empty()) return;
  if (!model.is_from_blender()) convert_unitless_lights(scene);
  gltf::normalize_exposure(scene);
}

}  // namespace tiletrace::model
