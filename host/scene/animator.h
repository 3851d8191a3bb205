// Poses the rigs of a scene at any time, through a SceneEditor.
#pragma once

#include <map>

#include "host/scene/mesh_deformer.h"
#include "host/scene/rig_evaluator.h"
#include "host/scene/scene_editor.h"

namespace tiletrace {

struct AnimationSummary {
  uint32_t index;    // within its rig
  std::string name;  // escaped by escape_text
  float duration;    // seconds
};

std::vector<AnimationSummary> list_animations(const Scene& scene);

// The geometry of an animated instance at some time.
struct InstanceGeometry {
  Transform to_world;
  // In the shape's space, by mesh and vertex. Empty for a shape or a mesh that does not deform.
  std::vector<std::vector<Vec3>> positions;
};

// A pose depends only on its time and the selected clips, not on earlier poses.
class Animator {
 public:
  // `scene` is in its default pose. Every method takes the same scene, which may have been moved.
  explicit Animator(const Scene& scene);

  // Selects a clip of each rig by name or else by index, or all clips with "all". The default is
  // the first clip. Throws Error, and changes nothing, if no rig has such a clip.
  void select_clips(const Scene& scene, const std::optional<std::string>& selection);

  // Makes the animated instances dynamic, and hides those whose scale is zero. Also moves the
  // scene's nodes, cameras and punctual lights. `editor` edits `scene`.
  void apply_pose(Scene& scene, SceneEditor& editor, double time);

  // These two are thread-safe, and leave the scene unchanged. The keys are instance indices.
  std::map<uint32_t, InstanceGeometry> compute_geometry(const Scene& scene, double time) const;
  Camera compute_camera(const Scene& scene, Camera camera, double time) const;

 private:
  struct AnimatedInstance {
    const RigInstance* binding;
    uint32_t index;  // into Scene::instances
    bool is_collapsed;
    std::vector<std::optional<MeshDeformer>> deformers;  // by mesh; empty for a rigid instance
  };

  struct AnimatedRig {
    RigEvaluator evaluator;
    std::map<uint32_t, AnimatedInstance> instances;  // by index into Rig::instances
  };

  void add_animated_instances(const Scene& scene, AnimatedRig& rig);
  void add_deformers(const Scene& scene, const Rig& rig, AnimatedInstance& instance);
  static bool is_removed(const Scene& scene, const AnimatedRig& rig,
                         const AnimatedInstance& instance);
  static void pose_instance(const AnimatedRig& rig, const RigPose& pose, AnimatedInstance& instance,
                            SceneEditor& editor);
  bool is_moving(RigNodeId id) const;
  void move_lights(std::span<const RigPose> poses, SceneEditor& editor) const;

  std::vector<AnimatedRig> rigs_;
  uint64_t deformer_bytes_ = 0;
};

}  // namespace tiletrace
