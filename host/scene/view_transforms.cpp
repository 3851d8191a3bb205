// The methods of SceneEditor for transforms that differ between views.
#include "host/scene/view_transforms.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/scene/scene_editor.h"
#include "host/support/error.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

using TransformsByNode = std::unordered_map<uint32_t, std::span<const Transform>>;

TransformsByNode index_transforms(const Scene& scene, std::span<const NodeTransforms> transforms,
                                  uint32_t view_count) {
  TransformsByNode by_node;
  for (const auto& [node, to_world] : transforms) {
    const std::string& name = scene.nodes.at(node).name;
    if (to_world.size() != view_count) {
      throw Error(fmt::format("object {} has {} transforms, but there are {} views",
                              quote_excerpt(name), to_world.size(), view_count));
    }
    if (!by_node.emplace(node, to_world).second)
      throw Error(fmt::format("object {} has two lists of transforms", quote_excerpt(name)));
  }
  return by_node;
}

bool has_listed_ancestor(const Scene& scene, uint32_t node, const TransformsByNode& by_node) {
  do {
    node = scene.nodes[node].parent;
  } while (node != kInvalidIndex && !by_node.contains(node));
  return node != kInvalidIndex;
}

// Appends a column whose value in each view is get_transform(view).
template <class GetTransform>
void append_column(TransformTable& table, uint32_t index, uint32_t view_count,
                   const GetTransform& get_transform) {
  table.indices.push_back(index);
  for (uint32_t view = 0; view < view_count; ++view) table.to_world.push_back(get_transform(view));
}

}  // namespace

ViewTransforms SceneEditor::compute_view_transforms(std::span<const NodeTransforms> transforms,
                                                    uint32_t view_count) {
  const TransformsByNode by_node = index_transforms(scene_, transforms, view_count);
  convert_world_spheres();
  ViewTransforms views{view_count};
  std::unordered_map<uint32_t, size_t> node_offsets;  // into views.nodes.to_world
  const auto add_node_columns = [&](uint32_t node) {
    const size_t offset = node_offsets[node] = views.nodes.to_world.size();
    if (const auto own = by_node.find(node); own != by_node.end()) {
      append_column(views.nodes, node, view_count, [&](uint32_t v) { return own->second[v]; });
    } else {
      const size_t parent_offset = node_offsets[scene_.nodes[node].parent];
      append_column(views.nodes, node, view_count, [&](uint32_t v) {
        return views.nodes.to_world[parent_offset + v] * nodes_[node].to_parent;
      });
    }
    for (const uint32_t index : nodes_[node].instances) {
      if (!scene_.instances[index].is_dynamic) begin_edit(scene_.instances[index]);
      append_column(views.instances, index, view_count,
                    [&](uint32_t v) { return views.nodes.to_world[offset + v] * to_node_[index]; });
    }
  };
  for (const NodeTransforms& entry : transforms) {
    if (!has_listed_ancestor(scene_, entry.node, by_node))
      std::ranges::for_each(list_subtree(entry.node), add_node_columns);
  }
  return views;
}

void SceneEditor::swap_view_transforms(ViewTransforms& views, uint32_t view) {
  for (size_t i = 0; i < views.nodes.indices.size(); ++i) {
    std::swap(scene_.nodes[views.nodes.indices[i]].to_world,
              views.nodes.to_world[i * views.view_count + view]);
  }
  for (size_t i = 0; i < views.instances.indices.size(); ++i) {
    Instance& instance = scene_.instances[views.instances.indices[i]];
    begin_edit(instance);
    std::swap(instance.to_world, views.instances.to_world[i * views.view_count + view]);
    begin_edit(instance);  // the new transform may be singular
  }
}

}  // namespace tiletrace
