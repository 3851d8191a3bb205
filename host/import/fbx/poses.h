// Samples the transforms and blend shape weights of FBX models.
#pragma once

#include "host/import/fbx/curves.h"
#include "host/import/model/model.h"

namespace tiletrace::fbx {

// The shapes of a blend shape channel are consecutive morph targets.
struct BlendChannel {
  const Object* object;
  std::vector<double> full_weights;  // the percentage at which each shape has the weight 1
};

// An FBX model, and its nodes in the Model.
struct Binding {
  const Object* object = nullptr;
  uint32_t parent = kInvalidIndex;  // index of a previous binding
  uint32_t node = 0;
  // If the model does not inherit its parent's scale as a matrix product does, the parent of
  // `node`. It holds the translation, and cancels that scale.
  uint32_t compensation_node = kInvalidIndex;
  std::vector<BlendChannel> blend_channels;
};

bool needs_compensation_node(const Object& model);

Transform read_geometric_transform(const Object& model);

// Sets the nodes' transforms and morph weights to the values that the file stores.
void set_stored_pose(std::span<const Binding> bindings, model::Model& model);

// Adds a clip for each animation stack that moves a node. Curves are sampled once per frame.
void add_clips(const Document& document, std::span<const Binding> bindings, model::Model& model);

}  // namespace tiletrace::fbx
