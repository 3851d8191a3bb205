#include "host/scene_build/bvh/median_tree.h"

#include <algorithm>

#include "renderer/bvh/encode.h"
#include "renderer/bvh/primitive_bounds.h"

namespace tiletrace {
namespace {

constexpr uint32_t kSlotCount = 8;

struct InstanceGroup {
  std::span<Primitive> instances;
  Box bounds;
};

InstanceGroup make_group(std::span<Primitive> instances) {
  Box bounds;
  for (const Primitive& instance : instances)
    bounds = merge(bounds, compute_primitive_bounds(instance));
  return {instances, bounds};
}

// Fills `parts` with subsets of about equal size, by bisection along the longest axis.
void split_group(const InstanceGroup& group, std::span<InstanceGroup> parts) {
  if (parts.size() == 1) {
    parts[0] = group;
    return;
  }
  const Vec3 size = group.bounds.high - group.bounds.low;
  const int axis = size.x == max_component(size) ? 0 : (size.y >= size.z ? 1 : 2);
  const size_t left_part_count = parts.size() / 2;
  const auto left = group.instances.first(group.instances.size() * left_part_count / parts.size());
  // An instance's row holds its lower bound in y, and its upper bound in z.
  std::ranges::nth_element(group.instances, left.end(), {}, [axis](const Primitive& instance) {
    return instance.rows[axis].y + instance.rows[axis].z;
  });
  split_group(make_group(left), parts.first(left_part_count));
  split_group(make_group(group.instances.subspan(left.size())), parts.subspan(left_part_count));
}

struct MedianBuilder {
  const Primitive* first_instance;
  uint32_t first_leaf_entry;
  WideNode* nodes;
  uint32_t next_node;

  // Each instance gets its own slot, since entering one costs more than a box test.
  WideNode make_leaf_node(const InstanceGroup& group) const {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < group.instances.size(); ++i) slots |= encode_slot(i, false, 1);
    WideNode node = encode_bounds(group.bounds, slots, [&](uint32_t slot) {
      return compute_primitive_bounds(group.instances[slot]);
    });
    node.primitive_base_index = first_leaf_entry + (group.instances.data() - first_instance) - 1;
    return node;
  }

  // Also stores the node's descendants.
  WideNode build_node(const InstanceGroup& group) {
    if (group.instances.size() <= kSlotCount) return make_leaf_node(group);
    const uint32_t child_count =
        std::min<size_t>((group.instances.size() + kSlotCount - 1) / kSlotCount, kSlotCount);
    InstanceGroup parts[kSlotCount];
    split_group(group, {parts, child_count});
    WideChild children[kSlotCount];
    for (uint32_t i = 0; i < child_count; ++i)
      children[i] = {get_center(parts[i].bounds) - get_center(group.bounds), i, true};
    const ChildSlots assigned = assign_slots(children, child_count);
    const auto get_part = [&](uint32_t slot) {
      return parts[assigned.children[slot]->binary_index];
    };

    const uint32_t first_child = next_node;
    next_node += child_count;
    uint32_t slots = 0;
    for (uint32_t slot = 0, child = first_child; slot < kSlotCount; ++slot) {
      if (assigned.children[slot] == nullptr) continue;
      slots |= encode_slot(slot, true, 0);
      nodes[child++] = build_node(get_part(slot));
    }
    WideNode node =
        encode_bounds(group.bounds, slots, [&](uint32_t slot) { return get_part(slot).bounds; });
    node.child_base_index = first_child - 1;
    return node;
  }
};

}  // namespace

Box build_median_tree(std::span<Primitive> instances, uint32_t first_leaf_entry, WideNode* nodes,
                      uint32_t root) {
  const InstanceGroup group = make_group(instances);
  nodes[root] =
      MedianBuilder{instances.data(), first_leaf_entry, nodes, root + 1}.build_node(group);
  return group.bounds;
}

}  // namespace tiletrace
