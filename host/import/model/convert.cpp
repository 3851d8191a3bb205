#include "host/import/model/convert.h"

#include <algorithm>
#include <cmath>

#include "host/import/mesh/validation.h"
#include "host/import/model/helper_process.h"
#include "host/import/model/lights.h"
#include "host/import/model/materials.h"
#include "host/scene/names.h"
#include "host/scene/tangents.h"
#include "host/scene/transform_scene.h"
#include "host/support/files.h"
#include "host/support/memory.h"
#include "host/support/text.h"

namespace tiletrace {
namespace model {
namespace {

namespace fs = std::filesystem;

using MeshUse = std::pair<uint32_t, uint32_t>;  // the indices of a mesh and of its material

bool is_finite_transform(const Transform& t) {
  return is_finite(t.x) && is_finite(t.y) && is_finite(t.z) && is_finite(t.origin);
}

// Replaces non-finite attributes with zero, and converts the others to the scene's conventions.
void convert_attributes(Mesh& mesh) {
  for_each_item(mesh.normals.size(), [&](size_t i) {
    mesh.normals[i] = is_finite(mesh.normals[i]) ? normalize_or(mesh.normals[i], {}) : Vec3{};
  });
  for (std::vector<Vec2>& uvs : mesh.uvs) {
    for (Vec2& uv : uvs) uv = std::isfinite(uv.x + uv.y) ? Vec2{uv.x, 1 - uv.y} : Vec2{0, 0};
  }
  for (Vec4& color : mesh.colors) color = with_w(is_finite(xyz(color)) ? xyz(color) : Vec3{}, 1);
  decode_colors(mesh.colors, has_byte_range(mesh.colors) ? 255 : 1);
}

size_t estimate_size_bytes(const ModelMesh& source) {
  const size_t attribute_count = 4 + 2 * source.deformation.morph_targets.size();
  return sizeof(Vec3) * (source.mesh.triangles.size() + source.deformation.influences.size() +
                         source.mesh.positions.size() * attribute_count);
}

bool is_skinned(const ModelMesh& mesh) { return !mesh.skin.joints.empty(); }

bool is_deformed(const ModelMesh& mesh) {
  return is_skinned(mesh) || !mesh.deformation.morph_targets.empty();
}

class SceneConverter {
 public:
  SceneConverter(Model& model, const fs::path& path, const ImportOptions& options,
                 Warnings& warnings)
      : model_(model),
        path_(path),
        options_(options),
        warnings_(warnings),
        is_animated_(options.loads_animation && !model.clips.empty()),
        materials_(model, path, scene_, *options.resolver, warnings),
        use_counts_(model.meshes.size()) {}

  Scene convert_scene() {
    add_nodes();
    for (uint32_t node = 0; node < model_.nodes.size(); ++node) add_instances(node);
    add_hidden_instances();
    if (scene_.instances.empty()) report_missing_surfaces();
    repair_positions();
    materials_.load_textures();
    add_missing_tangents(scene_);
    add_cameras_and_lights(model_, is_animated_ ? 0 : kInvalidIndex, scene_);
    if (is_animated_) add_rig();
    return std::move(scene_);
  }

 private:
  // A file of cameras or lights is valid, and can be placed in a scene with other models.
  void report_missing_surfaces() {
    const std::string message = "the file has no surfaces: no faces";
    if (model_.cameras.empty() && model_.lights.empty()) throw Error({path_}, message);
    warnings_.add({path_}, message);
  }

  void add_nodes() {
    std::vector<uint32_t> owners;  // the scene node of each node or else of its nearest ancestor
    for (ModelNode& node : model_.nodes) {
      RigNode& pose = node.pose;
      const bool is_root = pose.parent == kInvalidIndex;
      pose.to_world = is_root ? pose.to_parent : to_world_[pose.parent] * pose.to_parent;
      if (!is_finite_transform(pose.to_world))
        throw Error({path_},
                    "the transform of node " + quote_excerpt(node.name) + " is not finite");
      to_world_.push_back(pose.to_world);
      owners.push_back(is_root ? kInvalidIndex : owners[pose.parent]);
      for (const uint32_t mesh : node.meshes) ++use_counts_[mesh];
      if (node.name.empty() && node.meshes.empty()) continue;
      const std::string name =
          node.name.empty() ? make_fallback_name(path_.stem().string()) : node.name;
      pose.scene_node = owners.back() = add_node(scene_, {name, owners.back(), pose.to_world});
    }
  }

  // A shape has one skin, so each skinned mesh is a separate shape. Undeformed shapes are shared.
  void add_instances(uint32_t node_index) {
    const ModelNode& node = model_.nodes[node_index];
    std::vector<MeshUse> unskinned;
    bool is_morphed = false;
    for (size_t i = 0; i < node.meshes.size(); ++i) {
      const MeshUse use{node.meshes[i], node.materials[i]};
      if (is_skinned(model_.meshes[use.first])) {
        add_skinned_instance(node_index, use);
      } else {
        unskinned.push_back(use);
        is_morphed |= is_deformed(model_.meshes[use.first]);
      }
    }
    if (unskinned.empty()) return;
    const auto [entry, is_new] = shapes_.try_emplace(unskinned);
    if (is_new || is_morphed) entry->second = add_shape(unskinned, {node.pose.morph_weights});
    add_instance(entry->second, node.pose.to_world * node.geometry_to_node,
                 {.node = node_index, .to_node = node.geometry_to_node});
  }

  // The skin moves the vertices to world space.
  void add_skinned_instance(uint32_t node_index, MeshUse use) {
    const ModelNode& node = model_.nodes[node_index];
    Skin skin = model_.meshes[use.first].skin;
    for (Transform& pose : skin.inverse_bind_poses) pose = pose * node.geometry_to_node;
    const std::vector<Transform> joints = compute_joint_transforms(skin, to_world_);
    const uint32_t shape = add_shape(
        {use}, {node.pose.morph_weights, joints, node.pose.to_world * node.geometry_to_node});
    const Transform to_node = node.skinned_to_node.value_or(Transform{});
    add_instance(shape, node.skinned_to_node ? node.pose.to_world * to_node : to_node,
                 {0, node_index, static_cast<uint32_t>(rig_.skins.size()), to_node,
                  node.skinned_to_node.has_value()});
    rig_.skins.push_back(std::move(skin));
  }

  uint32_t add_shape(const std::vector<MeshUse>& uses, const MeshPose& pose) {
    Shape& shape = scene_.shapes.emplace_back();
    for (const auto& [mesh_index, material] : uses) {
      ModelMesh& source = model_.meshes[mesh_index];
      byte_count_ += estimate_size_bytes(source);
      check_allocation_size("the size of the meshes", byte_count_, UINT64_MAX, {path_});
      const bool is_only_use = use_counts_[mesh_index] == 1;
      Mesh& mesh = shape.meshes.emplace_back(is_only_use ? std::move(source.mesh) : source.mesh);
      if (!options_.keeps_diagonals) mesh.diagonals = {};
      convert_attributes(mesh);
      materials_.assign_material(material, mesh);
      if (is_deformed(source)) apply_default_pose(mesh, source.deformation, pose, is_animated_);
    }
    return scene_.shapes.size() - 1;
  }

  void add_instance(uint32_t shape, const Transform& to_world, RigInstance attachment) {
    const Instance instance{shape, to_world, model_.nodes[attachment.node].pose.scene_node};
    if (!is_finite_transform(to_world)) throw Error({path_}, "a mesh's transform is not finite");
    if (length_squared(to_world.x) + length_squared(to_world.y) + length_squared(to_world.z) == 0) {
      hidden_instances_.emplace_back(instance, attachment);
      return;
    }
    attachment.instance = scene_.instances.size();
    rig_.instances.push_back(attachment);
    scene_.instances.push_back(instance);
  }

  // Only an animation can reveal an instance with zero scale.
  void add_hidden_instances() {
    if (!is_animated_) return;
    for (auto [instance, attachment] : hidden_instances_) {
      instance.is_visible = false;
      attachment.instance = scene_.instances.size();
      rig_.instances.push_back(attachment);
      scene_.instances.push_back(instance);
    }
  }

  void repair_positions() {
    size_t triangle_count = 0;
    std::vector<bool> is_used(scene_.shapes.size());
    for (const Instance& instance : scene_.instances) is_used[instance.shape] = true;
    for (size_t i = 0; i < scene_.shapes.size(); ++i) {
      std::vector<Mesh>& meshes = scene_.shapes[i].meshes;
      if (!is_used[i]) meshes.clear();
      bool is_valid = true;
      for (const Mesh& mesh : meshes) {
        triangle_count += mesh.triangles.size();
        is_valid = is_valid && std::ranges::all_of(mesh.positions, is_valid_position);
      }
      if (!is_valid) drop_invalid_triangles(meshes, {"a vertex"}, path_, warnings_);
    }
    check_mesh_size(triangle_count, 0, path_);
  }

  void add_rig() {
    for (const ModelNode& node : model_.nodes) rig_.nodes.push_back(node.pose);
    rig_.clips = std::move(model_.clips);
    scene_.rigs.push_back({std::make_shared<const Rig>(std::move(rig_))});
  }

  Model& model_;
  const fs::path& path_;
  const ImportOptions& options_;
  Warnings& warnings_;
  bool is_animated_;
  Scene scene_;
  Rig rig_;
  MaterialSet materials_;
  std::vector<Transform> to_world_;   // by node
  std::vector<uint32_t> use_counts_;  // by mesh
  std::map<std::vector<MeshUse>, uint32_t> shapes_;
  std::vector<std::pair<Instance, RigInstance>> hidden_instances_;
  uint64_t byte_count_ = 0;
};

}  // namespace
}  // namespace model

Scene convert_model(model::Model model, const std::filesystem::path& path,
                    const ImportOptions& options, Warnings& warnings) {
  for (const std::string& message : model.warnings) warnings.add({path}, message);
  return model::SceneConverter(model, path, options, warnings).convert_scene();
}

Scene import_with_helper(const std::filesystem::path& path, const ImportOptions& options,
                         Warnings& warnings) {
  const MappedFile file(path);
  const std::string_view bytes = file.get_text();
  return convert_model(model::read_in_helper(path, bytes, model::get_helper_settings(bytes.size())),
                       path, options, warnings);
}

}  // namespace tiletrace
