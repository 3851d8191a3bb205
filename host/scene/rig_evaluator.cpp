#include "host/scene/rig_evaluator.h"

#include <algorithm>

#include "host/scene/keyframes.h"
#include "host/scene/transform_scene.h"

namespace tiletrace {
namespace {

using Property = AnimationChannel::Property;

struct TransformFactors {
  Vec3 translation;
  Vec4 rotation;
  Vec3 scale;
};

void set_factor(TransformFactors& factors, Property property, std::span<const float> value) {
  const Vec3 vector{value[0], value[1], value[2]};
  if (property == Property::Rotation) {
    factors.rotation = with_w(vector, value[3]);
  } else {
    (property == Property::Translation ? factors.translation : factors.scale) = vector;
  }
}

}  // namespace

RigEvaluator::RigEvaluator(const Scene& scene, uint32_t rig_index)
    : rig_(scene.rigs[rig_index].rig),
      rig_index_(rig_index),
      is_moving_(rig_->nodes.size()),
      is_morphing_(rig_->nodes.size()) {
  sort_nodes();
  const SceneRig& placement = scene.rigs[rig_index];
  for (const RigNode& node : rig_->nodes) {
    std::string& name = scene_node_names_.emplace_back();
    if (node.scene_node != kInvalidIndex)
      name = scene.nodes[placement.first_node + node.scene_node].name;
  }
  const uint32_t root = scene.nodes[placement.first_node].parent;
  if (root == kInvalidIndex || !is_invertible(scene.nodes[root].to_world)) return;
  model_root_ = root;
  to_model_root_ = inverse(scene.nodes[root].to_world) * placement.to_world;
}

void RigEvaluator::sort_nodes() {
  const std::vector<RigNode>& nodes = rig_->nodes;
  std::vector<bool> is_sorted(nodes.size());
  for (uint32_t start = 0; start < nodes.size(); ++start) {
    const auto chain_offset = std::ssize(sorted_nodes_);
    for (uint32_t i = start; i != kInvalidIndex && !is_sorted[i]; i = nodes[i].parent) {
      is_sorted[i] = true;
      sorted_nodes_.push_back(i);
    }
    std::reverse(sorted_nodes_.begin() + chain_offset, sorted_nodes_.end());
  }
}

void RigEvaluator::select_clips(std::span<const uint32_t> clips) {
  const Rig& rig = get_rig();
  channels_.clear();
  for (const uint32_t clip : clips) {
    for (const AnimationChannel& channel : rig.clips[clip].channels) {
      channels_.push_back(&channel);
      (channel.property == Property::MorphWeights ? is_morphing_ : is_moving_)[channel.node] = true;
    }
  }
  for (const uint32_t node : sorted_nodes_) {
    const uint32_t parent = rig.nodes[node].parent;
    if (parent != kInvalidIndex && is_moving_[parent]) is_moving_[node] = true;
  }
}

uint32_t RigEvaluator::find_scene_node(const Scene& scene, uint32_t node) const {
  const uint32_t imported_index = rig_->nodes[node].scene_node;
  if (imported_index == kInvalidIndex) return kInvalidIndex;
  const uint32_t index = scene.rigs[rig_index_].first_node + imported_index;
  return scene.nodes[index].name == scene_node_names_[node] ? index : kInvalidIndex;
}

Transform RigEvaluator::get_model_transform(const Scene& scene) const {
  return model_root_ == kInvalidIndex ? scene.rigs[rig_index_].to_world
                                      : scene.nodes[model_root_].to_world * to_model_root_;
}

RigPose RigEvaluator::evaluate_pose(const Scene& scene, double time) const {
  const std::vector<RigNode>& nodes = rig_->nodes;
  RigPose pose{std::vector<Transform>(nodes.size())};
  std::map<uint32_t, TransformFactors> factors;  // by node
  for (const AnimationChannel* channel : channels_) {
    std::vector<float> value = sample_channel(*channel, time);
    if (channel->property == Property::MorphWeights) {
      pose.morph_weights[channel->node] = std::move(value);
      continue;
    }
    const RigNode& node = nodes[channel->node];
    const TransformFactors defaults{node.translation, node.rotation, node.scale};
    set_factor(factors.try_emplace(channel->node, defaults).first->second, channel->property,
               value);
  }
  for (const uint32_t index : sorted_nodes_) {
    const RigNode& node = nodes[index];
    if (const uint32_t scene_node = find_scene_node(scene, index);
        scene_node != kInvalidIndex && !is_moving_[index]) {
      pose.to_world[index] = scene.nodes[scene_node].to_world;
      continue;
    }
    Transform to_parent = node.to_parent;
    if (const auto found = factors.find(index); found != factors.end()) {
      const auto& [translation, rotation, scale] = found->second;
      to_parent = compose_transform(translation, rotation, scale);
    }
    pose.to_world[index] =
        (node.parent == kInvalidIndex ? get_model_transform(scene) : pose.to_world[node.parent]) *
        to_parent;
  }
  return pose;
}

}  // namespace tiletrace
