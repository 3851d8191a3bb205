#include "host/scene/animator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/scene/keyframes.h"
#include "host/scene/transform_scene.h"
#include "host/support/memory.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

std::vector<uint32_t> find_clips(const Rig& rig, const std::optional<std::string>& selection) {
  if (!selection) return {0};
  const auto found = std::ranges::find(
      rig.clips, *selection, [](const AnimationClip& clip) { return escape_text(clip.name); });
  if (found != rig.clips.end()) return {static_cast<uint32_t>(found - rig.clips.begin())};
  std::vector<uint32_t> indices(rig.clips.size());
  std::iota(indices.begin(), indices.end(), 0U);
  if (*selection == "all") return indices;
  std::erase_if(indices, [number = parse_integer(*selection)](int64_t i) { return i != number; });
  return indices;
}

std::string format_animations(const Scene& scene) {
  constexpr size_t kMaxLength = 400;
  std::string list;
  for (const auto& [index, name, duration] : list_animations(scene)) {
    if (list.size() > kMaxLength) return list + ", ...";
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", index, quote_excerpt(name));
  }
  return list.empty() ? "none" : list;
}

// Owns the arrays of a MeshPose.
struct ShapePose {
  std::span<const float> morph_weights;
  std::vector<Transform> joints;
  Transform unweighted_transform;

  MeshPose get_view() const { return {morph_weights, joints, unweighted_transform}; }
};

// In world space.
ShapePose make_shape_pose(const Rig& rig, const RigInstance& binding, const RigPose& pose) {
  const auto animated = pose.morph_weights.find(binding.node);
  ShapePose result{animated != pose.morph_weights.end() ? animated->second
                                                        : rig.nodes[binding.node].morph_weights};
  if (binding.skin == kInvalidIndex) return result;
  result.joints = compute_joint_transforms(rig.skins[binding.skin], pose.to_world);
  result.unweighted_transform = pose.to_world[binding.node];
  return result;
}

// A skinned instance keeps its transform, so its joints are converted to the shape's space.
ShapePose make_shape_pose(const Rig& rig, const RigInstance& binding, const RigPose& pose,
                          const Instance& instance) {
  ShapePose result = make_shape_pose(rig, binding, pose);
  if (binding.follows_node) return result;
  const Transform to_shape = binding.to_node * inverse(instance.to_world);
  for (Transform& joint : result.joints) joint = to_shape * joint;
  result.unweighted_transform = to_shape * result.unweighted_transform;
  return result;
}

bool is_deforming(const RigEvaluator& evaluator, const RigInstance& binding) {
  if (evaluator.is_morphing(binding.node)) return true;
  if (binding.skin == kInvalidIndex) return false;
  const auto is_moving = [&evaluator](uint32_t node) { return evaluator.is_moving(node); };
  return is_moving(binding.node) ||
         std::ranges::any_of(evaluator.get_rig().skins[binding.skin].joints, is_moving);
}

// Returns nothing unless the instance follows a moving node.
std::optional<Transform> compute_instance_transform(const RigEvaluator& evaluator,
                                                    const RigInstance& binding,
                                                    const RigPose& pose) {
  const bool follows_node = binding.skin == kInvalidIndex || binding.follows_node;
  if (!follows_node || !evaluator.is_moving(binding.node)) return std::nullopt;
  return pad_zero_axis(pose.to_world[binding.node] * binding.to_node);
}

void move_camera(Camera& camera, const RigPose& pose) {
  camera.to_world = make_rigid_pose(pose.to_world[camera.rig_node.node]).value_or(camera.to_world);
}

}  // namespace

std::vector<AnimationSummary> list_animations(const Scene& scene) {
  std::vector<AnimationSummary> summaries;
  for (const SceneRig& placement : scene.rigs) {
    const std::vector<AnimationClip>& clips = placement.rig->clips;
    for (uint32_t i = 0; i < clips.size(); ++i)
      summaries.push_back({i, escape_text(clips[i].name), get_duration(clips[i])});
  }
  return summaries;
}

Animator::Animator(const Scene& scene) {
  rigs_.reserve(scene.rigs.size());
  for (uint32_t i = 0; i < scene.rigs.size(); ++i) rigs_.push_back({{scene, i}});
}

void Animator::select_clips(const Scene& scene, const std::optional<std::string>& selection) {
  const auto has_clip = [&selection](const AnimatedRig& rig) {
    return !find_clips(rig.evaluator.get_rig(), selection).empty();
  };
  if (selection && selection != "all" && std::ranges::none_of(rigs_, has_clip)) {
    throw Error(fmt::format("--animation: the scene has no animation {}; it has {}",
                            quote_excerpt(*selection), format_animations(scene)));
  }
  for (AnimatedRig& rig : rigs_) {
    rig.evaluator.select_clips(find_clips(rig.evaluator.get_rig(), selection));
    add_animated_instances(scene, rig);
  }
}

void Animator::add_animated_instances(const Scene& scene, AnimatedRig& rig) {
  const RigEvaluator& evaluator = rig.evaluator;
  const std::vector<RigInstance>& bindings = evaluator.get_rig().instances;
  for (uint32_t i = 0; i < bindings.size(); ++i) {
    const RigInstance& binding = bindings[i];
    const bool needs_deformers = is_deforming(evaluator, binding);
    if (!needs_deformers && !evaluator.is_moving(binding.node)) continue;
    const uint32_t index = evaluator.get_instance_index(scene, binding);
    const AnimatedInstance added{&binding, index, !is_invertible(scene.instances[index].to_world)};
    AnimatedInstance& instance = rig.instances.try_emplace(i, added).first->second;
    if (needs_deformers && instance.deformers.empty() && !is_removed(scene, rig, instance))
      add_deformers(scene, evaluator.get_rig(), instance);
  }
}

void Animator::add_deformers(const Scene& scene, const Rig& rig, AnimatedInstance& instance) {
  const std::vector<Mesh>& meshes = scene.shapes[scene.instances[instance.index].shape].meshes;
  // Each instance gets a copy of its shape, and of that in the bind pose.
  for (const Mesh& mesh : meshes)
    deformer_bytes_ += 2 * mesh.positions.size() * sizeof(DeformedVertex);
  check_allocation_size("the size of the deforming meshes", deformer_bytes_, UINT64_MAX, {});
  RigPose imported;
  for (const RigNode& node : rig.nodes) imported.to_world.push_back(node.to_world);
  const ShapePose default_pose = make_shape_pose(rig, *instance.binding, imported);
  for (const Mesh& mesh : meshes) {
    std::optional<MeshDeformer>& deformer = instance.deformers.emplace_back();
    if (mesh.deformation) deformer.emplace(mesh, default_pose.get_view());
  }
}

// Whether an edit has removed the instance, whose index may have been reused since.
bool Animator::is_removed(const Scene& scene, const AnimatedRig& rig,
                          const AnimatedInstance& instance) {
  const Instance& current = scene.instances[instance.index];
  const uint32_t node = instance.binding->node;
  if (rig.evaluator.get_rig().nodes[node].scene_node != kInvalidIndex &&
      rig.evaluator.find_scene_node(scene, node) == kInvalidIndex)
    return true;
  const auto is_bound = [](const std::optional<MeshDeformer>& deformer, const Mesh& mesh) {
    return !deformer || deformer->is_bound_to(mesh);
  };
  return current.node == kInvalidIndex ||
         (!instance.deformers.empty() &&
          !std::ranges::equal(instance.deformers, scene.shapes[current.shape].meshes, is_bound));
}

void Animator::pose_instance(const AnimatedRig& rig, const RigPose& pose,
                             AnimatedInstance& instance, SceneEditor& editor) {
  const Scene& scene = editor.get_scene();
  const RigInstance& binding = *instance.binding;
  if (const auto to_world = compute_instance_transform(rig.evaluator, binding, pose)) {
    // Files hide a mesh by scaling it to zero. Otherwise its visibility is the user's choice.
    const bool is_collapsed = !is_invertible(*to_world);
    const Instance& current = scene.instances[instance.index];
    const bool was_collapsed = std::exchange(instance.is_collapsed, is_collapsed);
    editor.set_instance(instance.index, is_collapsed ? make_scaling(splat(0)) : *to_world,
                        !is_collapsed && (was_collapsed || current.is_visible));
  }
  if (instance.deformers.empty()) return;
  const ShapePose shape_pose =
      make_shape_pose(rig.evaluator.get_rig(), binding, pose, scene.instances[instance.index]);
  Shape& shape = editor.edit_vertices(instance.index);
  for (size_t i = 0; i < shape.meshes.size(); ++i) {
    if (auto& deformer = instance.deformers[i])
      deformer->apply_pose(shape_pose.get_view(), shape.meshes[i]);
  }
}

bool Animator::is_moving(RigNodeId id) const {
  return id.rig < rigs_.size() && rigs_[id.rig].evaluator.is_moving(id.node);
}

void Animator::move_lights(std::span<const RigPose> poses, SceneEditor& editor) const {
  std::vector<PunctualLight> lights = editor.get_scene().punctual_lights;
  bool has_moving_light = false;
  for (PunctualLight& light : lights) {
    if (!is_moving(light.rig_node)) continue;
    const Transform& to_world = poses[light.rig_node.rig].to_world[light.rig_node.node];
    if (is_finite(to_world.origin)) light.position = to_world.origin;
    light.direction = normalize_or(-to_world.z, {0, 0, -1});
    has_moving_light = true;
  }
  if (has_moving_light) editor.set_punctual_lights(std::move(lights));
}

void Animator::apply_pose(Scene& scene, SceneEditor& editor, double time) {
  std::vector<RigPose> poses;
  for (AnimatedRig& rig : rigs_) {
    const RigPose& pose = poses.emplace_back(rig.evaluator.evaluate_pose(scene, time));
    for (const uint32_t node : rig.evaluator.get_sorted_nodes()) {
      const uint32_t scene_node = rig.evaluator.find_scene_node(scene, node);
      if (scene_node != kInvalidIndex && rig.evaluator.is_moving(node))
        editor.set_node_transform(scene_node, pose.to_world[node]);
    }
    for (auto& [binding_index, instance] : rig.instances) {
      if (!is_removed(scene, rig, instance)) pose_instance(rig, pose, instance, editor);
    }
  }
  for (Camera& camera : scene.cameras) {
    if (is_moving(camera.rig_node)) move_camera(camera, poses[camera.rig_node.rig]);
  }
  move_lights(poses, editor);
}

std::map<uint32_t, InstanceGeometry> Animator::compute_geometry(const Scene& scene,
                                                                double time) const {
  std::map<uint32_t, InstanceGeometry> geometries;
  for (const AnimatedRig& rig : rigs_) {
    const RigPose pose = rig.evaluator.evaluate_pose(scene, time);
    for (const auto& [binding_index, instance] : rig.instances) {
      if (is_removed(scene, rig, instance)) continue;
      const RigInstance& binding = *instance.binding;
      const Instance& current = scene.instances[instance.index];
      InstanceGeometry& geometry = geometries[instance.index];
      geometry.to_world =
          compute_instance_transform(rig.evaluator, binding, pose).value_or(current.to_world);
      if (instance.deformers.empty()) continue;
      const ShapePose shape_pose = make_shape_pose(rig.evaluator.get_rig(), binding, pose, current);
      const std::vector<Mesh>& meshes = scene.shapes[current.shape].meshes;
      geometry.positions.resize(meshes.size());
      for (size_t i = 0; i < meshes.size(); ++i) {
        if (const auto& deformer = instance.deformers[i])
          geometry.positions[i] = deformer->compute_positions(shape_pose.get_view(), meshes[i]);
      }
    }
  }
  return geometries;
}

Camera Animator::compute_camera(const Scene& scene, Camera camera, double time) const {
  if (is_moving(camera.rig_node))
    move_camera(camera, rigs_[camera.rig_node.rig].evaluator.evaluate_pose(scene, time));
  return camera;
}

}  // namespace tiletrace
