#include "host/batch/export/labeled_objects.h"

#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene/object_ids.h"
#include "host/scene/transform_scene.h"
#include "host/scene/visibility.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

bool is_visible(const Scene& scene, const Instance& instance) {
  const Shape& shape = scene.shapes[instance.shape];
  const auto is_part_visible = [&](const auto& part) { return tiletrace::is_visible(scene, part); };
  return instance.is_visible && (std::ranges::any_of(shape.meshes, is_part_visible) ||
                                 std::ranges::any_of(shape.spheres, is_part_visible));
}

// An object that is not labeled keeps the id 0.
std::vector<LabeledObject> make_objects(const Scene& scene, const std::vector<uint32_t>& nodes) {
  const bool has_models =
      std::ranges::any_of(scene.nodes, [](const Node& node) { return !node.category.empty(); });
  std::vector<LabeledObject> objects(nodes.size());
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i] == kInvalidIndex) continue;
    const Node& node = scene.nodes[nodes[i]];
    if ((has_models && node.category.empty()) || !is_invertible(node.to_world)) continue;
    objects[i] = {.id = i + 1,
                  .name = node.name,
                  .category = has_models ? node.category : node.name,
                  .to_world = node.to_world};
  }
  return objects;
}

}  // namespace

std::vector<LabeledObject> list_labeled_objects(const Scene& scene) {
  const ObjectIds ids = assign_object_ids(scene);
  std::vector<LabeledObject> objects = make_objects(scene, ids.nodes);
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    LabeledObject& object = objects[ids.ids[i] - 1];
    if (object.id != 0 && is_visible(scene, scene.instances[i])) object.instances.push_back(i);
  }
  for (size_t i = 0; i < scene.spheres.size(); ++i) {
    LabeledObject& object = objects[ids.ids[scene.instances.size() + i] - 1];
    if (object.id == 0) continue;
    object.bounds = compute_bounds({.spheres = {scene.spheres[i]}}, inverse(object.to_world));
  }
  for_each_index(objects.size(), 1, [&](size_t i) {
    LabeledObject& object = objects[i];
    for (const uint32_t index : object.instances) {
      const Instance& instance = scene.instances[index];
      const Transform to_node = inverse(object.to_world) * instance.to_world;
      object.bounds = merge(object.bounds, compute_bounds(scene.shapes[instance.shape], to_node));
    }
  });
  std::erase_if(objects, [](const LabeledObject& object) { return is_empty(object.bounds); });
  return objects;
}

}  // namespace tiletrace
