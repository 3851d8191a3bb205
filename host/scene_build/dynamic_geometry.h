// The geometry of dynamic instances. Each shape has its own BVH, in ranges that follow the static
// geometry in the arrays of SceneData. A small BVH over the instances shares the root with the
// static one.
#pragma once

#include <map>

#include "host/device/changed_memory.h"
#include "host/scene/scene_changes.h"
#include "host/scene/view_transforms.h"
#include "host/scene_build/static_geometry.h"
#include "host/scene_build/view_instances.h"
#include "host/support/range_allocator.h"

namespace tiletrace {

class DynamicGeometry {
 public:
  // `scene_data` must hold only the static geometry. Both arguments must outlive this object.
  DynamicGeometry(const StaticGeometry& static_geometry, SceneData& scene_data);

  // Rebuilds the changed shapes, the instances and the root, and records the changed memory.
  void update(const Scene& scene, const SceneChanges& changes,
              std::span<const uint32_t> material_tags, ChangedMemory& changed);

  void update_emitters();

  // The result omits instances that are not built dynamically, and points into `transforms`.
  ViewInstances find_moved_instances(const Scene& scene, const ViewTransforms& transforms) const;
  // Replaces the instances and trees of earlier views, and sets root_node in `offsets`. The next
  // update() removes them. Returns the bounds of all views and of the scene itself.
  Box add_views(const ViewInstances& views, std::span<ViewOffsets> offsets, ChangedMemory& changed);

  const Box& get_bounds() const { return bounds_; }  // of the static geometry too
  bool has_emitters() const;
  bool has_spheres() const { return has_spheres_; }
  bool has_capsules() const { return has_capsules_; }
  // Of the visible dynamic instances, which follow the static ones in SceneData::instances.
  std::span<const Emitters* const> get_instance_emitters() const { return instance_emitters_; }

 private:
  struct TreeRanges {
    IndexRange nodes;
    IndexRange leaf_entries;
  };

  struct Subtree {
    WideNode root;
    Box bounds;
  };

  struct BuiltShape {
    IndexRange triangles;
    IndexRange spheres;
    uint32_t capsule_count = 0;
    TreeRanges tree;
    Array<uint32_t> primitive_indices;
    Box bounds;
    float built_cost = 0;  // of traversal, before any refit
    Emitters emitters;
  };

  TreeRanges allocate_tree(uint32_t node_count, uint32_t leaf_entry_count, ChangedMemory& changed);
  void release_tree(TreeRanges& tree);
  void release_shape(uint32_t index);
  void allocate_attributes(const Shape& shape, BuiltShape& built, ChangedMemory& changed);
  void write_shape(const Shape& shape, std::span<const uint32_t> material_tags, BuiltShape& built,
                   ChangedMemory& changed);
  void update_tree(std::span<const Primitive> primitives, BuiltShape& built,
                   ChangedMemory& changed);
  WideNode join_trees(const Subtree& first, const Box& second_bounds, uint32_t first_index);
  Subtree build_top_tree(std::span<const Primitive> instances, TreeRanges& tree,
                         ChangedMemory& changed);
  Subtree build_shared_tree(const ViewInstances& views, ChangedMemory& changed);

  const StaticGeometry& static_;
  SceneData& data_;
  RangeAllocator nodes_, leaf_entries_, triangles_, spheres_;
  std::map<uint32_t, BuiltShape> shapes_;  // by index into Scene::shapes
  TreeRanges top_tree_;
  TreeRanges shared_tree_, view_trees_;  // of add_views
  Box bounds_;
  bool has_spheres_ = false;
  bool has_capsules_ = false;
  std::vector<const Emitters*> instance_emitters_;
  std::vector<Primitive> instance_primitives_;  // in the same order
};

}  // namespace tiletrace
