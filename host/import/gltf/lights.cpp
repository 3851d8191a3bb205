// KHR_lights_punctual.
#include "host/import/gltf/nodes.h"

namespace tiletrace::gltf {
namespace {

PunctualLight read_punctual_light(const Json& source, const Transform& to_world) {
  PunctualLight light;
  const Vec3 strength = source["color"].get_vec3({1, 1, 1}) * source["intensity"].get_float(1);
  light.strength = min(max(strength, splat(0)), splat(kLargeFloat));
  light.position = to_world.origin;
  light.direction = normalize_or(-to_world.z, {0, 0, -1});
  const std::string_view type = source["type"].get_string();
  if (type == "directional") {
    light.kind = PunctualLight::Kind::Sun;
  } else if (type == "spot") {
    light.kind = PunctualLight::Kind::Spot;
    light.outer_angle = clamp(source["spot"]["outerConeAngle"].get_float(kPi / 4), 0, kPi / 2);
    light.inner_angle = clamp(source["spot"]["innerConeAngle"].get_float(0), 0, light.outer_angle);
  } else if (type != "point") {
    source["type"].throw_invalid_value("directional, point or spot");
  }
  const float range = source["range"].get_float(0);
  if (range > 0 && type != "directional") light.range = range;
  if (!is_finite(light.position)) source.throw_error("has a non-finite position");
  return light;
}

}  // namespace

std::vector<PunctualLight> read_punctual_lights(const Document& document,
                                                const Hierarchy& hierarchy) {
  constexpr std::string_view kExtension = "KHR_lights_punctual";
  std::vector<PunctualLight> lights;
  for (const uint32_t node : hierarchy.visible_nodes) {
    document.read_optional("the light is ignored", [&] {
      const Json index = document["nodes"].get_element(node).get_extension(kExtension)["light"];
      if (!index) return;
      const Json source = index.dereference(document["extensions"][kExtension]["lights"]);
      PunctualLight light = read_punctual_light(source, hierarchy.to_world[node]);
      light.rig_node = {hierarchy.rig_index, node};
      if (light.strength != splat(0)) lights.push_back(light);
    });
  }
  return lights;
}

}  // namespace tiletrace::gltf
