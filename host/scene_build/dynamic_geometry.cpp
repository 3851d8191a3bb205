#include "host/scene_build/dynamic_geometry.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene/transform_scene.h"
#include "host/scene_build/capsule_primitives.h"
#include "host/scene_build/primitives.h"
#include "host/support/error.h"
#include "host/support/limits.h"
#include "renderer/bvh/encode.h"

namespace tiletrace {
namespace {

// A tree is rebuilt when refits have multiplied its cost by this factor.
constexpr float kMaxRefitCostRatio = 1.5F;

// Grows by a quarter more than necessary, so that the copies are amortized.
template <class T>
void grow_array(Array<T>& array, size_t size, ChangedMemory& changed) {
  if (size <= array.size()) return;
  Array<T> grown(size + size / 4);
  std::ranges::copy(array, grown.begin());
  array = std::move(grown);
  changed.add_array(array);
}

// The summed area of the nodes, relative to that of the root.
float estimate_traversal_cost(std::span<const WideNode> nodes) {
  const auto get_area = [](const WideNode& node) {
    const auto [x, y, z] = get_grid_steps(node);
    return double{x} * y + double{y} * z + double{z} * x;
  };
  double area = 0;
  for (const WideNode& node : nodes) area += get_area(node);
  return static_cast<float>(area / std::max(get_area(nodes[0]), 1e-60));
}

}  // namespace

DynamicGeometry::DynamicGeometry(const StaticGeometry& static_geometry, SceneData& scene_data)
    : static_(static_geometry),
      data_(scene_data),
      nodes_(scene_data.nodes.size()),
      leaf_entries_(scene_data.primitives.size()),
      triangles_(static_geometry.triangle_count),
      spheres_(scene_data.spheres.size()) {}

DynamicGeometry::TreeRanges DynamicGeometry::allocate_tree(uint32_t node_count,
                                                           uint32_t leaf_entry_count,
                                                           ChangedMemory& changed) {
  const TreeRanges tree{nodes_.allocate(node_count), leaf_entries_.allocate(leaf_entry_count)};
  grow_array(data_.nodes, nodes_.get_end(), changed);
  grow_array(data_.primitives, leaf_entries_.get_end(), changed);
  changed.add_range(data_.nodes, tree.nodes);
  changed.add_range(data_.primitives, tree.leaf_entries);
  return tree;
}

void DynamicGeometry::release_tree(TreeRanges& tree) {
  nodes_.release(tree.nodes);
  leaf_entries_.release(tree.leaf_entries);
  tree = {};
}

void DynamicGeometry::release_shape(uint32_t index) {
  auto entry = shapes_.extract(index);
  if (!entry) return;
  triangles_.release(entry.mapped().triangles);
  spheres_.release(entry.mapped().spheres);
  release_tree(entry.mapped().tree);
}

void DynamicGeometry::allocate_attributes(const Shape& shape, BuiltShape& built,
                                          ChangedMemory& changed) {
  const uint64_t triangle_count = count_triangles(shape);
  if (triangles_.get_end() + triangle_count > limits::kMaxTriangleCount) {
    throw Error(fmt::format("a dynamic object raises the triangle count to {}; the maximum is {}",
                            triangles_.get_end() + triangle_count, limits::kMaxTriangleCount));
  }
  built.triangles = triangles_.allocate(triangle_count);
  for_each_attribute_array(data_, [&](auto& array) {
    if (!array.empty()) grow_array(array, triangles_.get_end(), changed);
  });
  built.capsule_count = count_capsules(shape);
  built.spheres = spheres_.allocate(shape.spheres.size());
  if (spheres_.get_end() <= data_.spheres.size()) return;
  data_.spheres.resize(spheres_.get_end());
  changed.add_array(data_.spheres);
}

void DynamicGeometry::write_shape(const Shape& shape, std::span<const uint32_t> material_tags,
                                  BuiltShape& built, ChangedMemory& changed) {
  Array<Primitive> primitives(built.triangles.count + built.capsule_count + built.spheres.count);
  uint32_t offset = 0;
  for (const Mesh& mesh : shape.meshes) {
    write_triangles({&mesh, {}, 0, built.triangles.offset + offset}, material_tags,
                    primitives.data() + offset, data_);
    offset += mesh.triangles.size();
  }
  write_capsules(shape, material_tags, primitives.data() + offset);
  offset += built.capsule_count;
  write_spheres(shape.spheres, built.spheres.offset, 0, material_tags, primitives.data() + offset,
                data_);
  for_each_attribute_array(data_, [&](const auto& array) {
    if (!array.empty()) changed.add_range(array, built.triangles);
  });
  changed.add_range(data_.spheres, built.spheres);
  built.emitters = find_emitters(primitives, data_);
  update_tree(primitives, built, changed);
}

// Refits the shape's tree if it has one, and builds a tree if that does not suffice.
void DynamicGeometry::update_tree(std::span<const Primitive> primitives, BuiltShape& built,
                                  ChangedMemory& changed) {
  const auto get_storage = [&] {
    const auto [nodes, entries] = built.tree;
    return BvhStorage{data_.nodes.data(),
                      data_.primitives.data(),
                      built.primitive_indices.data(),
                      nodes.offset,
                      nodes.count,
                      entries.offset,
                      entries.count};
  };
  const auto get_cost = [&] {
    return estimate_traversal_cost({&data_.nodes[built.tree.nodes.offset], built.tree.nodes.count});
  };
  if (built.tree.nodes.count > 0) {
    built.bounds = refit_bvh(primitives, get_storage());
    changed.add_range(data_.nodes, built.tree.nodes);
    changed.add_range(data_.primitives, built.tree.leaf_entries);
    if (get_cost() <= kMaxRefitCostRatio * built.built_cost) return;
    release_tree(built.tree);
  }
  built.bounds = build_ploc_bvh(primitives, TriangleSplits::Disabled,
                                [&](uint32_t node_count, uint32_t leaf_entry_count) {
                                  built.tree = allocate_tree(node_count, leaf_entry_count, changed);
                                  built.primitive_indices = Array<uint32_t>(leaf_entry_count);
                                  return get_storage();
                                });
  built.built_cost = get_cost();
}

// Copies the root of `first` to the node `first_index`, and returns the root over that tree and the
// one at the next index.
WideNode DynamicGeometry::join_trees(const Subtree& first, const Box& second_bounds,
                                     uint32_t first_index) {
  data_.nodes[first_index] = first.root;
  if (is_empty(first.bounds)) return data_.nodes[first_index + 1];
  if (is_empty(second_bounds)) return first.root;
  const uint32_t slots = encode_slot(0, true, 0) | encode_slot(1, true, 0);
  WideNode root = encode_bounds(merge(first.bounds, second_bounds), slots, [&](uint32_t slot) {
    return slot == 0 ? first.bounds : second_bounds;
  });
  root.child_base_index = first_index - 1;
  return root;
}

// Replaces `tree` with one over `instances`, and joins it with the static tree.
DynamicGeometry::Subtree DynamicGeometry::build_top_tree(std::span<const Primitive> instances,
                                                         TreeRanges& tree, ChangedMemory& changed) {
  release_tree(tree);
  const Subtree static_tree{static_.root, static_.bounds};
  if (instances.empty()) return static_tree;
  const Bvh bvh = build_bvh(instances);
  tree = allocate_tree(1 + bvh.nodes.size(), bvh.primitive_indices.size(), changed);
  store_bvh(bvh, instances, tree.nodes.offset + 1, tree.leaf_entries.offset, data_);
  return {join_trees(static_tree, bvh.bounds, tree.nodes.offset),
          merge(static_.bounds, bvh.bounds)};
}

void DynamicGeometry::update(const Scene& scene, const SceneChanges& changes,
                             std::span<const uint32_t> material_tags, ChangedMemory& changed) {
  release_tree(shared_tree_);
  release_tree(view_trees_);
  for (const uint32_t shape : changes.replaced_shapes) release_shape(shape);
  for (const uint32_t shape : changes.deformed_shapes) {
    const auto found = shapes_.find(shape);
    if (found == shapes_.end()) continue;
    write_shape(scene.shapes[shape], material_tags, found->second, changed);
  }

  data_.instances.resize(static_.instance_groups.size());
  instance_emitters_.clear();
  has_spheres_ = has_capsules_ = false;
  instance_primitives_.clear();
  for (uint32_t object = 0; object < scene.instances.size(); ++object) {
    const Instance& instance = scene.instances[object];
    if (!instance.is_visible || is_built_statically(instance)) continue;
    const auto [entry, is_new] = shapes_.try_emplace(instance.shape);
    BuiltShape& built = entry->second;
    if (is_new) {
      allocate_attributes(scene.shapes[instance.shape], built, changed);
      write_shape(scene.shapes[instance.shape], material_tags, built, changed);
    }
    if (is_empty(built.bounds)) continue;
    instance_primitives_.push_back(
        make_instance_primitive(data_.instances.size(), instance.to_world, built.bounds));
    data_.instances.push_back({.to_object = inverse(instance.to_world),
                               .to_world = instance.to_world,
                               .root = built.tree.nodes.offset,
                               .object = object,
                               .first_triangle = built.triangles.offset});
    instance_emitters_.push_back(&built.emitters);
    has_spheres_ = has_spheres_ || built.spheres.count > 0;
    has_capsules_ = has_capsules_ || built.capsule_count > 0;
  }
  changed.add_array(data_.instances);
  const Subtree top = build_top_tree(instance_primitives_, top_tree_, changed);
  data_.nodes[0] = top.root;
  bounds_ = top.bounds;
  changed.add_range(data_.nodes, {0, 1});
}

bool DynamicGeometry::has_emitters() const {
  return std::ranges::any_of(instance_emitters_,
                             [](const Emitters* emitters) { return !emitters->sources.empty(); });
}

void DynamicGeometry::update_emitters() {
  for (auto& [index, built] : shapes_) tiletrace::update_emitters(built.emitters, data_);
}

}  // namespace tiletrace
