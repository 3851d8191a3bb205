// Instances the meshes of the visible nodes. Nodes with the same mesh and pose share one Shape.
#include <algorithm>
#include <map>

#include "host/import/gltf/accessor.h"
#include "host/import/gltf/materials.h"
#include "host/import/gltf/meshopt.h"
#include "host/import/gltf/nodes.h"
#include "host/import/mesh/common.h"
#include "host/scene/transform_scene.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"

namespace tiletrace::gltf {
namespace {

// The local transforms of a node's EXT_mesh_gpu_instancing, or else one identity transform.
class InstanceTransforms {
 public:
  InstanceTransforms(const Document& document, const Json& node) {
    const Json attributes = node.get_extension("EXT_mesh_gpu_instancing")["attributes"];
    const auto open = [&](std::optional<Accessor>& result, const char* name,
                          uint32_t component_count) {
      if (!attributes[name]) return;
      result.emplace(document, attributes[name], component_count).check_stored_count();
      count_ = count_.value_or(result->size());
      result->check_min_count(*count_);
    };
    open(translations_, "TRANSLATION", 3);
    open(rotations_, "ROTATION", 4);
    open(scales_, "SCALE", 3);
  }

  size_t size() const { return count_.value_or(1); }

  Transform operator[](size_t i) const {
    return compose_transform(translations_ ? xyz(translations_->read_vec4(i)) : splat(0),
                             rotations_ ? rotations_->read_vec4(i) : kIdentityQuaternion,
                             scales_ ? xyz(scales_->read_vec4(i)) : splat(1));
  }

 private:
  std::optional<size_t> count_;
  std::optional<Accessor> translations_, rotations_, scales_;
};

class ShapeSet {
 public:
  // Collects the primitives and checks the limits, without decoding any mesh.
  ShapeSet(const Document& document, const Hierarchy& hierarchy, MaterialSet& materials, Rig* rig)
      : document_(document), hierarchy_(hierarchy), materials_(materials), rig_(rig) {
    for (const uint32_t node : hierarchy.visible_nodes) {
      const uint32_t shape = find_or_add_shape(node);
      if (shape == kInvalidIndex) continue;
      node_shapes_.emplace_back(node, shape);
      instance_count_ += InstanceTransforms(document, document["nodes"].get_element(node)).size();
      check_limit(instance_count_, limits::kMaxInstanceCount, "instances");
    }
    add_decoded_bytes(instance_count_ *
                      (sizeof(Instance) + (rig != nullptr ? sizeof(RigInstance) : 0)));
    if (node_shapes_.empty()) {
      const std::string detail = hierarchy.first_error.empty() ? "" : ": " + hierarchy.first_error;
      throw Error(document.get_location(), "the file has no surfaces" + detail);
    }
  }

  // Writes only scene.nodes, scene.shapes, scene.instances and the rig.
  void load(Scene& scene) {
    scene.shapes.resize(poses_.size());
    for (const DecodeTask& task : tasks_) scene.shapes[task.shape].meshes.emplace_back();
    run_in_parallel(tasks_.size(), [&](size_t i) {
      const DecodeTask& task = tasks_[i];
      scene.shapes[task.shape].meshes[task.mesh] =
          decode_primitive(document_, task.primitive, poses_[task.shape], *task.binding);
    });
    for (Shape& shape : scene.shapes) std::erase_if(shape.meshes, has_no_primitives);
    check_triangles_remain(scene);
    const std::vector<uint32_t> scene_nodes = add_visible_nodes(document_, hierarchy_, scene);
    scene.instances.reserve(instance_count_);
    std::string reason = "every mesh has zero scale";
    for (const auto& [node, shape] : node_shapes_) {
      if (scene.shapes[shape].meshes.empty() ||
          add_instances(node, shape, scene_nodes[node], scene.instances))
        continue;
      reason = fmt::format("nodes[{}] has a non-finite transform", node);
      document_.add_warning(reason + "; the instance is ignored");
    }
    if (rig_ != nullptr) complete_rig(scene_nodes, scene);
    if (scene.instances.empty())
      throw Error(document_.get_location(), "the file has no surfaces: " + reason);
  }

 private:
  struct DecodeTask {
    Json primitive;
    const MaterialBinding* binding;
    uint32_t shape;
    uint32_t mesh;  // index within the shape
  };

  struct PosedSkin {
    std::vector<Transform> joints;
    uint32_t rig_skin = kInvalidIndex;
  };

  void check_limit(uint64_t count, uint64_t limit, const char* unit) const {
    if (count <= limit) return;
    throw Error(document_.get_location(),
                fmt::format("the scene exceeds the limit of {} {}", limit, unit));
  }

  void check_triangles_remain(const Scene& scene) const {
    if (!std::ranges::all_of(scene.shapes, std::ranges::empty, &Shape::meshes)) return;
    throw Error(document_.get_location(),
                "the file has no surfaces: every triangle has a non-finite position or one that is "
                "out of range");
  }

  // Primitives can share accessors, which need no buffer view, so the file size is no bound.
  void add_decoded_bytes(uint64_t byte_count) {
    decoded_byte_count_ += byte_count;
    check_allocation_size("the decoded size of the geometry", decoded_byte_count_, UINT64_MAX,
                          document_.get_location());
  }

  // This and add_shape return kInvalidIndex for a mesh without triangles.
  uint32_t find_or_add_shape(uint32_t node_index) {
    const Json node = document_["nodes"].get_element(node_index);
    if (!node["mesh"]) return kInvalidIndex;
    const uint32_t mesh_index = node["mesh"].get_index_into(document_["meshes"]);
    const Json mesh = document_["meshes"].get_element(mesh_index);
    const bool has_default_pose = !node["weights"] && !node["skin"];
    if (has_default_pose && default_shapes_.contains(mesh_index))
      return default_shapes_[mesh_index];
    Pose pose{.morph_weights = (node["weights"] ? node : mesh)["weights"].get_floats(),
              .keeps_deformation = rig_ != nullptr};
    if (node["skin"]) {
      const PosedSkin& skin = find_or_add_skin(node["skin"].get_index_into(document_["skins"]));
      pose.joints = skin.joints;
      if (!skin.joints.empty()) pose.rig_skin = skin.rig_skin;
      pose.unskinned_transform = hierarchy_.to_world[node_index];
      return add_shape(mesh, std::move(pose));
    }
    const auto [entry, is_new] = by_mesh_and_weights_.try_emplace({mesh_index, pose.morph_weights});
    if (is_new) entry->second = add_shape(mesh, std::move(pose));
    if (has_default_pose) default_shapes_[mesh_index] = entry->second;
    return entry->second;
  }

  const PosedSkin& find_or_add_skin(uint32_t index) {
    if (const auto found = skins_.find(index); found != skins_.end()) return found->second;
    Skin skin = read_skin(document_, index);
    PosedSkin& posed = skins_[index] = {compute_joint_transforms(skin, hierarchy_.to_world)};
    if (rig_ != nullptr) {
      posed.rig_skin = rig_->skins.size();
      rig_->skins.push_back(std::move(skin));
    }
    return posed;
  }

  uint32_t add_shape(const Json& mesh, Pose pose) {
    const auto shape = static_cast<uint32_t>(poses_.size());
    uint32_t mesh_count = 0;
    uint64_t shape_byte_count = pose.morph_weights.size() * sizeof(float);
    for (const Json& primitive : mesh["primitives"].get_elements()) {
      if (!is_decodable(document_, primitive)) continue;
      const auto [triangle_count, byte_count] = read_primitive_size(document_, primitive, pose);
      if (triangle_count == 0) continue;
      triangle_count_ += triangle_count;
      shape_byte_count += sizeof(DecodeTask) + byte_count;
      check_limit(triangle_count_, limits::kMaxTriangleCount, "triangles");
      tasks_.push_back({primitive, &materials_.add(primitive), shape, mesh_count++});
    }
    if (mesh_count == 0) return kInvalidIndex;
    add_decoded_bytes(shape_byte_count);
    poses_.push_back(std::move(pose));
    return shape;
  }

  // Returns false if it skips an instance whose transform is not finite.
  bool add_instances(uint32_t node_index, uint32_t shape, uint32_t scene_node,
                     std::vector<Instance>& instances) {
    const Json node = document_["nodes"].get_element(node_index);
    // A skinned mesh is already in world space, so its node's transform is ignored.
    const Transform parent =
        poses_[shape].joints.empty() ? hierarchy_.to_world[node_index] : Transform();
    const InstanceTransforms transforms(document_, node);
    bool are_all_finite = true;
    for (size_t i = 0; i < transforms.size(); ++i) {
      const Transform to_world = pad_zero_axis(parent * transforms[i]);
      if (!std::isfinite(determinant(to_world)) || !is_finite(to_world.origin)) {
        are_all_finite = false;
        continue;
      }
      // Files hide a mesh by scaling it to zero, from which an animation may enlarge it.
      const bool is_visible = std::isnormal(determinant(to_world));
      const RigInstance binding{static_cast<uint32_t>(instances.size()), node_index,
                                poses_[shape].rig_skin, transforms[i]};
      if (is_visible) instances.push_back({shape, to_world, scene_node});
      if (rig_ == nullptr) continue;
      if (is_visible) {
        rig_->instances.push_back(binding);
      } else if (binding.skin == kInvalidIndex) {
        hidden_instances_.emplace_back(binding, shape);
      }
    }
    return are_all_finite;
  }

  // Hidden instances come last, so that the others have the same ids with and without a rig.
  void complete_rig(std::span<const uint32_t> scene_nodes, Scene& scene) {
    for (size_t i = 0; i < scene_nodes.size(); ++i) rig_->nodes[i].scene_node = scene_nodes[i];
    for (const auto& [node, shape] : node_shapes_) {
      add_decoded_bytes(poses_[shape].morph_weights.size() * sizeof(float));
      rig_->nodes[node].morph_weights = poses_[shape].morph_weights;
    }
    for (const auto& [binding, shape] : hidden_instances_) {
      rig_->instances.emplace_back(binding).instance = scene.instances.size();
      scene.instances.push_back({shape, make_scaling(splat(0)), scene_nodes[binding.node], false});
    }
  }

  const Document& document_;
  const Hierarchy& hierarchy_;
  MaterialSet& materials_;
  Rig* rig_;
  std::map<std::pair<uint32_t, std::vector<float>>, uint32_t> by_mesh_and_weights_;
  std::map<uint32_t, uint32_t> default_shapes_;  // in the default pose, by mesh index
  std::map<uint32_t, PosedSkin> skins_;          // by the file's index
  std::vector<std::pair<RigInstance, uint32_t>> hidden_instances_;  // with the shape index
  std::vector<Pose> poses_;                                         // one per shape
  std::vector<DecodeTask> tasks_;
  std::vector<std::pair<uint32_t, uint32_t>> node_shapes_;  // node index and shape index
  uint64_t triangle_count_ = 0;
  uint64_t instance_count_ = 0;
  uint64_t decoded_byte_count_ = 0;
};

}  // namespace

void load_shapes(const Document& document, const Hierarchy& hierarchy, uint32_t variant,
                 bool keeps_uvs, Scene& scene, Rig* rig) {
  check_meshopt_size(document);
  MaterialSet materials(document, variant, keeps_uvs);
  ShapeSet shapes(document, hierarchy, materials, rig);
  // The tasks write disjoint members of the scene. If both throw, the geometry error is reported.
  run_in_parallel(2, [&](size_t task) { task == 0 ? shapes.load(scene) : materials.load(scene); });
}

}  // namespace tiletrace::gltf
