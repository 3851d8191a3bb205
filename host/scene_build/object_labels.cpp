#include <algorithm>

#include "host/scene/object_ids.h"
#include "host/scene/transform_scene.h"
#include "host/scene_build/build_stages.h"

namespace tiletrace {

void build_object_labels(const Scene& scene, SceneData& scene_data) {
  scene_data.object_labels.clear();
  const auto is_model = [](const Node& node) { return !node.category.empty(); };
  if (!scene.settings.has_coordinate_passes && std::ranges::none_of(scene.nodes, is_model)) return;
  const ObjectIds objects = assign_object_ids(scene);
  for (const uint32_t id : objects.ids) {
    const uint32_t node = objects.nodes[id - 1];
    const bool has_space = node != kInvalidIndex && is_invertible(scene.nodes[node].to_world);
    scene_data.object_labels.push_back(
        {has_space ? inverse(scene.nodes[node].to_world) : Transform{}, id});
  }
  for (const DeviceInstance& instance : scene_data.instances) {
    Transform& to_node = scene_data.object_labels[instance.object].to_node;
    to_node = to_node * instance.to_world;
  }
}

}  // namespace tiletrace
