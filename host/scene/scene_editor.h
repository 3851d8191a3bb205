// Edits a Scene, and records what changed. The scene stays a complete description, from which a
// new build gives the same pixels. Indices of nodes, instances and materials never change; those
// of removed objects are reused.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "host/scene/models.h"
#include "host/scene/scene_changes.h"
#include "host/scene/view_transforms.h"

namespace tiletrace {

// A method that throws UsageError has not changed the scene.
class SceneEditor {
 public:
  // `scene` must have complete names, and outlive the editor.
  explicit SceneEditor(Scene& scene);

  const Scene& get_scene() const { return scene_; }
  SceneChanges take_changes() { return std::exchange(changes_, {}); }

  bool has_node(const std::string& name) const { return node_indices_.contains(name); }
  bool has_material(const std::string& name) const { return material_indices_.contains(name); }
  uint32_t find_node(const std::string& name) const;
  uint32_t find_material(const std::string& name) const;
  // The instances of the node and of its descendants.
  std::vector<uint32_t> list_instances(uint32_t node) const;

  // Returns the subtree's instances to the static geometry.
  void make_static(uint32_t node);
  // These five also apply to the node's descendants, and make their instances dynamic.
  void make_dynamic(uint32_t node);
  void set_transform(uint32_t node, const Transform& to_world);
  void set_visible(uint32_t node, bool is_visible);
  void assign_material(uint32_t node, uint32_t material);
  void remove_node(uint32_t node);

  // Makes the nodes dynamic, and returns the transforms that set_transform, applied to parents
  // first, would give in each view.
  ViewTransforms compute_view_transforms(std::span<const NodeTransforms> transforms,
                                         uint32_t view_count);
  // Exchanges the scene's transforms with those of `view`. A second call restores both, and no
  // other edit may come between them.
  void swap_view_transforms(ViewTransforms& views, uint32_t view);

  // Returns the new node, which is dynamic. The shape gets `material`, under the node's name.
  uint32_t add_node(const std::string& name, Shape shape, const Material& material,
                    const Transform& to_world);
  // As above, with the index of an existing material.
  uint32_t add_node(const std::string& name, Shape shape, uint32_t material,
                    const Transform& to_world);
  // Returns the model's root, which is dynamic. The placement's size, scale and up axis apply below
  // the root. The root's transform is `to_world` if given, and else the rest of the placement.
  // After an Error about the model's extent, its materials remain.
  uint32_t add_model(Scene imported, const ModelPlacement& placement,
                     const std::optional<Transform>& to_world);

  // The vertices of a node are those of its one instance, mesh by mesh, in the space of its shape.
  const Shape& get_shape(uint32_t node) const;
  // Without `normals`, meshes that have vertex normals get new ones.
  void set_vertices(uint32_t node, std::span<const Vec3> positions, std::span<const Vec3> normals);

  // For Animator, which updates every affected node and instance itself, parents first. The first
  // moves neither children nor instances. The others make the instance dynamic.
  void set_node_transform(uint32_t node, const Transform& to_world);
  void set_instance(uint32_t index, const Transform& to_world, bool is_visible);
  // The caller may change the values of vertex attributes, and the winding of triangles.
  Shape& edit_vertices(uint32_t instance_index);

  // Adds the material if the name is new. Returns its index.
  uint32_t set_material(const std::string& name, const Material& material);
  void set_base_color(uint32_t material, Vec3 color);
  // An image without texels removes the texture.
  void set_color_texture(uint32_t material, Bitmap image);
  // Returns a texture for the material's input named `input`, and reuses it in later calls. It
  // keeps the mapping of the texture `replaced`, which may be kInvalidIndex.
  uint32_t store_texture(uint32_t material, std::string_view input, uint32_t replaced,
                         Bitmap image);

  void set_punctual_lights(std::vector<PunctualLight> lights);
  // `image` may be null.
  void set_environment(Vec3 color, std::shared_ptr<const Bitmap> image);
  void set_environment_transform(const Transform& to_world);
  void remove_environment();

  // Sets SceneSettings::has_coordinate_passes. The first call rebuilds the geometry.
  void enable_coordinate_passes();

 private:
  struct NodeState {
    Transform to_parent;
    std::vector<uint32_t> children;
    std::vector<uint32_t> instances;
  };

  std::vector<uint32_t> list_subtree(uint32_t node) const;
  std::vector<uint32_t> begin_subtree_edit(uint32_t node);
  void register_additions();
  void register_instance(uint32_t index);
  void check_unused_name(const std::string& name) const;
  void convert_world_spheres();
  void begin_edit(Instance& instance);
  ColorInput& get_base_color(uint32_t material);
  uint32_t store_shape(Shape shape);
  void release_shape(uint32_t shape);
  Shape& get_unshared_shape(Instance& instance);

  Scene& scene_;
  SceneChanges changes_;
  std::unordered_map<std::string, uint32_t> node_indices_;
  std::unordered_map<std::string, uint32_t> material_indices_;
  std::vector<NodeState> nodes_;
  std::vector<Transform> to_node_;  // by instance
  std::vector<uint32_t> shape_use_counts_;
  std::vector<uint32_t> free_nodes_, free_instances_, free_shapes_;
  uint32_t empty_shape_ = kInvalidIndex;  // of removed instances
  // The textures and the image that this editor has added, and may therefore overwrite.
  std::map<std::pair<uint32_t, std::string>, uint32_t> textures_;  // by material and input
  uint32_t environment_image_ = kInvalidIndex;
};

}  // namespace tiletrace
