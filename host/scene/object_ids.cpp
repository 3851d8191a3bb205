#include "host/scene/object_ids.h"

namespace tiletrace {
namespace {

// For each node, the root of the placed model that contains it, or kInvalidIndex.
std::vector<uint32_t> find_model_roots(const Scene& scene) {
  std::vector<uint32_t> roots(scene.nodes.size(), kInvalidIndex);
  for (uint32_t i = 0; i < roots.size(); ++i) {
    const Node& node = scene.nodes[i];
    if (node.parent != kInvalidIndex) roots[i] = roots[node.parent];
    if (!node.category.empty()) roots[i] = i;
  }
  return roots;
}

}  // namespace

ObjectIds assign_object_ids(const Scene& scene) {
  const std::vector<uint32_t> roots = find_model_roots(scene);
  std::vector<uint32_t> root_ids(scene.nodes.size());
  ObjectIds result;
  const auto add_object = [&](uint32_t node) {
    const uint32_t root = node == kInvalidIndex ? kInvalidIndex : roots[node];
    if (root == kInvalidIndex) {
      result.nodes.push_back(node);
      result.ids.push_back(result.nodes.size());
      return;
    }
    if (root_ids[root] == 0) {
      result.nodes.push_back(root);
      root_ids[root] = result.nodes.size();
    }
    result.ids.push_back(root_ids[root]);
  };
  for (const Instance& instance : scene.instances) add_object(instance.node);
  for (const Sphere& sphere : scene.spheres) add_object(sphere.node);
  return result;
}

}  // namespace tiletrace
