// The methods of DynamicGeometry that give each view its own instances and top-level tree.
#include <fmt/core.h>

#include <algorithm>

#include "host/scene_build/bvh/median_tree.h"
#include "host/scene_build/dynamic_geometry.h"
#include "host/scene_build/primitives.h"
#include "host/support/error.h"

namespace tiletrace {
namespace {

// For all views together, at about 220 bytes each.
constexpr size_t kMaxInstanceCopyCount = size_t{1} << 24;

}  // namespace

ViewInstances DynamicGeometry::find_moved_instances(const Scene& scene,
                                                    const ViewTransforms& transforms) const {
  const size_t first_dynamic = static_.instance_groups.size();
  const auto dynamic = std::span(data_.instances).subspan(first_dynamic, instance_emitters_.size());
  ViewInstances views{
      transforms.view_count, {}, static_cast<uint32_t>(first_dynamic + dynamic.size())};
  for (size_t i = 0; i < transforms.instances.indices.size(); ++i) {
    const uint32_t object = transforms.instances.indices[i];
    const auto found = std::ranges::lower_bound(dynamic, object, {}, &DeviceInstance::object);
    if (found == dynamic.end() || found->object != object) continue;  // hidden or empty
    const BuiltShape& shape = shapes_.at(scene.instances[object].shape);
    views.moved.push_back(
        {static_cast<uint32_t>(&*found - data_.instances.data()),
         std::span(transforms.instances.to_world).subspan(i * views.view_count, views.view_count),
         shape.bounds, &shape.emitters});
  }
  std::ranges::sort(views.moved, {}, &MovedInstance::index);
  if (views.moved.size() * views.view_count > kMaxInstanceCopyCount) {
    throw Error(fmt::format("{} views of {} moved meshes exceed the limit of {} transforms",
                            views.view_count, views.moved.size(), kMaxInstanceCopyCount));
  }
  return views;
}

// The static geometry, and the dynamic instances that no view moves.
DynamicGeometry::Subtree DynamicGeometry::build_shared_tree(const ViewInstances& views,
                                                            ChangedMemory& changed) {
  std::vector<Primitive> unmoved;
  auto next_moved = views.moved.begin();
  uint32_t index = static_.instance_groups.size();
  for (const Primitive& primitive : instance_primitives_) {
    if (next_moved != views.moved.end() && next_moved->index == index) {
      ++next_moved;
    } else {
      unmoved.push_back(primitive);
    }
    ++index;
  }
  return build_top_tree(unmoved, shared_tree_, changed);
}

Box DynamicGeometry::add_views(const ViewInstances& views, std::span<ViewOffsets> offsets,
                               ChangedMemory& changed) {
  release_tree(view_trees_);
  const Subtree shared = build_shared_tree(views, changed);
  // A view's nodes are its root, a copy of the shared root, and the tree of its own instances.
  const uint32_t moved_count = views.moved.size();
  const uint32_t node_count = 2 + get_max_median_node_count(moved_count);
  view_trees_ =
      allocate_tree(views.view_count * node_count, views.view_count * moved_count, changed);
  data_.instances.resize(views.get_copy_index(views.view_count, 0));
  changed.add_array(data_.instances);

  Box all_bounds = bounds_;
  for (uint32_t view = 0; view < views.view_count; ++view) {
    const uint32_t first_entry = view_trees_.leaf_entries.offset + view * moved_count;
    for (uint32_t i = 0; i < moved_count; ++i) {
      const MovedInstance& moved = views.moved[i];
      const uint32_t copy_index = views.get_copy_index(view, i);
      DeviceInstance& copy = data_.instances[copy_index] = data_.instances[moved.index];
      copy.to_world = moved.to_world[view];
      copy.to_object = inverse(copy.to_world);
      data_.primitives[first_entry + i] =
          make_instance_primitive(copy_index, copy.to_world, moved.shape_bounds);
    }
    const uint32_t root = offsets[view].root_node = view_trees_.nodes.offset + view * node_count;
    const Box bounds = build_median_tree({&data_.primitives[first_entry], moved_count}, first_entry,
                                         data_.nodes.data(), root + 2);
    data_.nodes[root] = join_trees(shared, bounds, root + 1);
    all_bounds = merge(all_bounds, bounds);
  }
  return all_bounds;
}

}  // namespace tiletrace
