#include "host/scene/scene_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "host/scene/transform_scene.h"
#include "host/scene/vertex_normals.h"
#include "host/support/error.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

using NameIndex = std::unordered_map<std::string, uint32_t>;

uint32_t find_name(const NameIndex& indices, const std::string& name, std::string_view kind) {
  const auto found = indices.find(name);
  if (found != indices.end()) return found->second;
  throw UsageError(fmt::format("the scene has no {} named {}", kind, quote_excerpt(name)));
}

void set_shape_material(Shape& shape, uint32_t material) {
  for (Mesh& mesh : shape.meshes) mesh.material = material;
  for (Sphere& sphere : shape.spheres) sphere.material = material;
}

// The transform that gives `to_world` when `parent` follows it.
Transform get_relative_transform(const Transform& parent, const Transform& to_world) {
  return parent == to_world || !is_invertible(parent) ? Transform{} : inverse(parent) * to_world;
}

// Returns a free index of `array`, which grows if there is none.
template <class T>
uint32_t allocate_index(std::vector<T>& array, std::vector<uint32_t>& free_indices) {
  if (free_indices.empty()) {
    array.emplace_back();
    return array.size() - 1;
  }
  const uint32_t index = free_indices.back();
  free_indices.pop_back();
  return index;
}

}  // namespace

SceneEditor::SceneEditor(Scene& scene) : scene_(scene) { register_additions(); }

// Indexes the nodes, instances and materials that were appended to the scene directly.
void SceneEditor::register_additions() {
  const size_t first_node = nodes_.size();
  nodes_.resize(scene_.nodes.size());
  shape_use_counts_.resize(scene_.shapes.size());
  for (uint32_t i = first_node; i < scene_.nodes.size(); ++i) {
    const Node& node = scene_.nodes[i];
    node_indices_[node.name] = i;
    if (node.parent == kInvalidIndex) continue;
    nodes_[node.parent].children.push_back(i);
    nodes_[i].to_parent = get_relative_transform(scene_.nodes[node.parent].to_world, node.to_world);
  }
  for (uint32_t i = to_node_.size(); i < scene_.instances.size(); ++i) register_instance(i);
  for (uint32_t i = material_indices_.size(); i < scene_.material_names.size(); ++i) {
    material_indices_[scene_.material_names[i]] = i;
  }
}

uint32_t SceneEditor::find_node(const std::string& name) const {
  return find_name(node_indices_, name, "object");
}

uint32_t SceneEditor::find_material(const std::string& name) const {
  return find_name(material_indices_, name, "material");
}

void SceneEditor::register_instance(uint32_t index) {
  const Instance& instance = scene_.instances[index];
  to_node_.resize(scene_.instances.size());
  ++shape_use_counts_[instance.shape];
  if (instance.node == kInvalidIndex) return;  // removed by an earlier editor
  to_node_[index] = get_relative_transform(scene_.nodes[instance.node].to_world, instance.to_world);
  nodes_[instance.node].instances.push_back(index);
}

// Parents precede their children.
std::vector<uint32_t> SceneEditor::list_subtree(uint32_t node) const {
  std::vector<uint32_t> subtree{node};
  for (size_t i = 0; i < subtree.size(); ++i) {
    const std::vector<uint32_t>& children = nodes_[subtree[i]].children;
    subtree.insert(subtree.end(), children.begin(), children.end());
  }
  return subtree;
}

std::vector<uint32_t> SceneEditor::list_instances(uint32_t node) const {
  std::vector<uint32_t> instances;
  for (const uint32_t member : list_subtree(node)) {
    std::ranges::copy(nodes_[member].instances, std::back_inserter(instances));
  }
  return instances;
}

// Returns the instances of the subtree, which become dynamic.
std::vector<uint32_t> SceneEditor::begin_subtree_edit(uint32_t node) {
  convert_world_spheres();
  std::vector<uint32_t> instances = list_instances(node);
  for (const uint32_t index : instances) begin_edit(scene_.instances[index]);
  return instances;
}

// Only instances can be edited. A sphere's id follows those of all instances, so it is preserved.
void SceneEditor::convert_world_spheres() {
  for (const Sphere& sphere : std::exchange(scene_.spheres, {})) {
    scene_.instances.push_back(
        {.shape = store_shape({.spheres = {sphere}}), .node = sphere.node, .is_dynamic = true});
    register_instance(scene_.instances.size() - 1);
    changes_.static_geometry = true;
  }
}

void SceneEditor::begin_edit(Instance& instance) {
  if (is_built_statically(instance)) changes_.static_geometry = true;
  instance.is_dynamic = true;
  changes_.dynamic_instances = true;
}

uint32_t SceneEditor::store_shape(Shape shape) {
  const uint32_t index = allocate_index(scene_.shapes, free_shapes_);
  scene_.shapes[index] = std::move(shape);
  shape_use_counts_.resize(scene_.shapes.size());
  changes_.replaced_shapes.insert(index);
  return index;
}

void SceneEditor::release_shape(uint32_t shape) {
  if (--shape_use_counts_[shape] > 0) return;
  scene_.shapes[shape] = {};
  free_shapes_.push_back(shape);
  changes_.replaced_shapes.insert(shape);
}

Shape& SceneEditor::get_unshared_shape(Instance& instance) {
  if (shape_use_counts_[instance.shape] > 1) {
    release_shape(instance.shape);
    instance.shape = store_shape(scene_.shapes[instance.shape]);
    shape_use_counts_[instance.shape] = 1;
  }
  return scene_.shapes[instance.shape];
}

void SceneEditor::enable_coordinate_passes() {
  if (!std::exchange(scene_.settings.has_coordinate_passes, true)) changes_.static_geometry = true;
}

void SceneEditor::make_static(uint32_t node) {
  for (const uint32_t index : list_instances(node)) {
    if (!std::exchange(scene_.instances[index].is_dynamic, false)) continue;
    changes_.static_geometry = changes_.dynamic_instances = true;
  }
}

void SceneEditor::make_dynamic(uint32_t node) { begin_subtree_edit(node); }

void SceneEditor::set_transform(uint32_t node, const Transform& to_world) {
  make_dynamic(node);
  for (const uint32_t index : list_subtree(node)) {
    Node& member = scene_.nodes[index];
    NodeState& state = nodes_[index];
    if (index == node && member.parent != kInvalidIndex) {
      state.to_parent = get_relative_transform(scene_.nodes[member.parent].to_world, to_world);
    }
    member.to_world =
        index == node ? to_world : scene_.nodes[member.parent].to_world * state.to_parent;
    for (const uint32_t instance : state.instances) {
      scene_.instances[instance].to_world = member.to_world * to_node_[instance];
      begin_edit(scene_.instances[instance]);  // the new transform may be singular
    }
  }
}

void SceneEditor::set_visible(uint32_t node, bool is_visible) {
  for (const uint32_t index : begin_subtree_edit(node)) {
    scene_.instances[index].is_visible = is_visible;
    begin_edit(scene_.instances[index]);
  }
}

void SceneEditor::assign_material(uint32_t node, uint32_t material) {
  for (const uint32_t index : begin_subtree_edit(node)) {
    set_shape_material(get_unshared_shape(scene_.instances[index]), material);
    changes_.replaced_shapes.insert(scene_.instances[index].shape);
  }
}

void SceneEditor::remove_node(uint32_t node) {
  if (empty_shape_ == kInvalidIndex) empty_shape_ = store_shape({});
  for (const uint32_t index : begin_subtree_edit(node)) {
    release_shape(scene_.instances[index].shape);
    scene_.instances[index] = {.shape = empty_shape_, .is_visible = false, .is_dynamic = true};
    free_instances_.push_back(index);
  }
  const uint32_t parent = scene_.nodes[node].parent;
  if (parent != kInvalidIndex) std::erase(nodes_[parent].children, node);
  for (const uint32_t index : list_subtree(node)) {
    node_indices_.erase(scene_.nodes[index].name);
    scene_.nodes[index] = {};
    nodes_[index] = {};
    free_nodes_.push_back(index);
  }
}

void SceneEditor::check_unused_name(const std::string& name) const {
  if (!has_node(name)) return;
  throw UsageError(fmt::format("the scene already has an object named {}", quote_excerpt(name)));
}

uint32_t SceneEditor::add_node(const std::string& name, Shape shape, const Material& material,
                               const Transform& to_world) {
  check_unused_name(name);
  return add_node(name, std::move(shape), set_material(name, material), to_world);
}

uint32_t SceneEditor::add_node(const std::string& name, Shape shape, uint32_t material,
                               const Transform& to_world) {
  check_unused_name(name);
  set_shape_material(shape, material);
  convert_world_spheres();
  const uint32_t node = node_indices_[name] = allocate_index(scene_.nodes, free_nodes_);
  scene_.nodes[node] = {.name = name, .to_world = to_world};
  nodes_.resize(scene_.nodes.size());
  const uint32_t index = allocate_index(scene_.instances, free_instances_);
  scene_.instances[index] = {store_shape(std::move(shape)), to_world, node, true, true};
  register_instance(index);
  begin_edit(scene_.instances[index]);
  return node;
}

uint32_t SceneEditor::add_model(Scene imported, const ModelPlacement& placement,
                                const std::optional<Transform>& to_world) {
  check_unused_name(placement.name);
  for (const Node& node : imported.nodes) check_unused_name(placement.name + "/" + node.name);
  convert_world_spheres();
  Model model = store_model(scene_, std::move(imported), placement.name);
  register_additions();
  changes_.materials = changes_.textures = true;
  const Transform to_root = compute_model_transform(scene_, model,
                                                    {.name = placement.name,
                                                     .z_up = placement.z_up,
                                                     .size = placement.size,
                                                     .scale = placement.scale});
  for (Node& node : model.nodes) node.to_world = to_root * node.to_world;
  for (Instance& instance : model.instances) {
    instance.to_world = to_root * instance.to_world;
    instance.is_dynamic = true;
    changes_.replaced_shapes.insert(instance.shape);
  }
  const ModelPlacement pose{.name = placement.name,
                            .rotation = placement.rotation,
                            .position = placement.position,
                            .on_floor = placement.on_floor};
  const Transform root_to_world =
      to_world ? *to_world : compute_model_transform(scene_, model, pose);
  const uint32_t root = tiletrace::add_model(scene_, model, placement, Transform{});
  register_additions();
  set_transform(root, root_to_world);
  return root;
}

const Shape& SceneEditor::get_shape(uint32_t node) const {
  const std::vector<uint32_t>& instances = nodes_[node].instances;
  if (instances.size() == 1) return scene_.shapes[scene_.instances[instances[0]].shape];
  throw UsageError(
      fmt::format("object {} has {} meshes of its own; vertex access needs exactly one",
                  quote_excerpt(scene_.nodes[node].name), instances.size()));
}

void SceneEditor::set_vertices(uint32_t node, std::span<const Vec3> positions,
                               std::span<const Vec3> normals) {
  size_t vertex_count = 0;
  for (const Mesh& mesh : get_shape(node).meshes) vertex_count += mesh.positions.size();
  if (positions.size() != vertex_count || (!normals.empty() && normals.size() != vertex_count)) {
    throw UsageError(fmt::format(
        "object {} has {} vertices, but there are {} positions and {} normals",
        quote_excerpt(scene_.nodes[node].name), vertex_count, positions.size(), normals.size()));
  }
  size_t offset = 0;
  for (Mesh& mesh : edit_vertices(nodes_[node].instances[0]).meshes) {
    const size_t count = mesh.positions.size();
    std::ranges::copy(positions.subspan(offset, count), mesh.positions.begin());
    if (!normals.empty()) {
      mesh.normals.assign(&normals[offset], &normals[offset] + count);
    } else if (!mesh.normals.empty()) {
      compute_vertex_normals(mesh);
    }
    mesh.tangents.clear();
    offset += count;
  }
}

void SceneEditor::set_node_transform(uint32_t node, const Transform& to_world) {
  scene_.nodes[node].to_world = to_world;
  if (const uint32_t parent = scene_.nodes[node].parent; parent != kInvalidIndex)
    nodes_[node].to_parent = get_relative_transform(scene_.nodes[parent].to_world, to_world);
  for (const uint32_t index : nodes_[node].instances)
    to_node_[index] = get_relative_transform(to_world, scene_.instances[index].to_world);
}

void SceneEditor::set_instance(uint32_t index, const Transform& to_world, bool is_visible) {
  Instance& instance = scene_.instances[index];
  begin_edit(instance);
  instance.to_world = to_world;
  instance.is_visible = is_visible;
  to_node_[index] = get_relative_transform(scene_.nodes[instance.node].to_world, to_world);
  begin_edit(instance);
}

Shape& SceneEditor::edit_vertices(uint32_t instance_index) {
  Instance& instance = scene_.instances[instance_index];
  begin_edit(instance);
  Shape& shape = get_unshared_shape(instance);
  changes_.deformed_shapes.insert(instance.shape);
  return shape;
}

}  // namespace tiletrace
