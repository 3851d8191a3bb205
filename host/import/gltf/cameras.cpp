// glTF cameras.
#include <map>

#include "host/import/gltf/nodes.h"
#include "host/scene/transform_scene.h"

namespace tiletrace::gltf {
namespace {

// Returns nothing if the projection or the transform is degenerate.
std::optional<Camera> read_camera(const Json& source, const Transform& to_world) {
  Camera camera;
  camera.orthographic = source["type"].get_string() == "orthographic";
  const Json projection = source[camera.orthographic ? "orthographic" : "perspective"];
  float aspect = 0;
  if (camera.orthographic) {
    camera.ortho_extent = 2 * fabsf(projection["ymag"].get_float());
    aspect = 2 * fabsf(projection["xmag"].get_float()) / camera.ortho_extent;
  } else {
    camera.fov = projection["yfov"].get_float() / radians(1);
    aspect = projection["aspectRatio"].get_float(0);
  }
  if (aspect > 0 && aspect < kLargeFloat) camera.aspect = aspect;
  camera.near_clip = max(projection["znear"].get_float(0), 0.0F);
  const float z_far = projection["zfar"].get_float(0);
  if (z_far > camera.near_clip) camera.far_clip = z_far;

  const std::optional<Transform> pose = make_rigid_pose(to_world);
  if (!pose || camera.fov <= 0 || camera.fov >= 180 || camera.ortho_extent == 0)
    return std::nullopt;
  camera.to_world = *pose;
  return camera;
}

}  // namespace

std::vector<Camera> read_cameras(const Document& document, const Hierarchy& hierarchy) {
  std::multimap<uint32_t, Camera> cameras_by_index;
  // KHR_node_visibility does not apply to cameras.
  for (const uint32_t node : hierarchy.scene_nodes) {
    const Json reference = document["nodes"].get_element(node)["camera"];
    if (!reference) continue;
    document.read_optional("the camera is ignored", [&] {
      const uint32_t index = reference.get_index_into(document["cameras"]);
      const Json source = document["cameras"].get_element(index);
      std::optional<Camera> camera = read_camera(source, hierarchy.to_world[node]);
      if (!camera) source.throw_error("has an invalid projection or pose");
      camera->lens_name = source.get_name();
      camera->name = document["nodes"].get_element(node).get_name();
      if (camera->name.empty()) camera->name = camera->lens_name;
      cameras_by_index.emplace(index, *camera)->second.rig_node = {hierarchy.rig_index, node};
    });
  }
  std::vector<Camera> cameras;
  cameras.reserve(cameras_by_index.size());
  for (const auto& [index, camera] : cameras_by_index) cameras.push_back(camera);
  return cameras;
}

}  // namespace tiletrace::gltf
