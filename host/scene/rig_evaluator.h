// Computes the world transforms and morph weights of a rig's nodes at any time.
#pragma once

#include <map>

#include "host/scene/rig.h"

namespace tiletrace {

struct RigPose {
  std::vector<Transform> to_world;                       // by rig node
  std::map<uint32_t, std::vector<float>> morph_weights;  // by rig node, if a channel sets them
};

// A node that no channel moves keeps the transform that it has in the scene, which may have been
// edited since the import. Its animated descendants follow it.
class RigEvaluator {
 public:
  // Every method takes the same scene, which may have been moved.
  RigEvaluator(const Scene& scene, uint32_t rig_index);

  const Rig& get_rig() const { return *rig_; }
  uint32_t get_instance_index(const Scene& scene, const RigInstance& binding) const {
    return scene.rigs[rig_index_].first_instance + binding.instance;
  }

  // Indices into Rig::clips. Where two clips animate one property, the later one applies.
  void select_clips(std::span<const uint32_t> clips);
  // These two include earlier selections, whose nodes must return to their default pose.
  bool is_moving(uint32_t node) const { return is_moving_[node]; }
  bool is_morphing(uint32_t node) const { return is_morphing_[node]; }

  // Parents precede their children.
  std::span<const uint32_t> get_sorted_nodes() const { return sorted_nodes_; }
  // The index into Scene::nodes, or kInvalidIndex if there is none or an edit has removed it.
  uint32_t find_scene_node(const Scene& scene, uint32_t node) const;

  RigPose evaluate_pose(const Scene& scene, double time) const;

 private:
  void sort_nodes();
  Transform get_model_transform(const Scene& scene) const;

  std::shared_ptr<const Rig> rig_;
  uint32_t rig_index_;
  std::vector<uint32_t> sorted_nodes_;
  std::vector<std::string> scene_node_names_;  // by rig node; an edit may reuse a node's index
  std::vector<const AnimationChannel*> channels_;
  std::vector<bool> is_moving_, is_morphing_;
  // The root of a placed model, and the transform from the model's space to that node's.
  uint32_t model_root_ = kInvalidIndex;
  Transform to_model_root_;
};

}  // namespace tiletrace
