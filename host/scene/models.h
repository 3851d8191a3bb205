// Places imported models in another scene. A model is stored once, and each placement instances it.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// The hierarchy of a model whose shapes and materials are stored in another scene.
struct Model {
  std::vector<Node> nodes;
  std::vector<Instance> instances;  // `node` indexes `nodes`, and `shape` that scene's shapes
  std::vector<SceneRig> rigs;
};

// The steps apply in the order of the members.
struct ModelPlacement {
  std::string name;      // of the root node
  std::string category;  // not empty
  bool z_up = false;     // rotates the model's +z axis to +y
  // The longest side of the model's bounds, whose center also becomes the model's pivot.
  std::optional<float> size;
  Vec3 scale{1, 1, 1};
  Vec3 rotation{0, 0, 0};  // degrees about the world's x, then y, then z axis
  Vec3 position{0, 0, 0};  // of the pivot
  bool on_floor = false;   // position.y is instead the height of the lowest point
};

// Appends the shapes, materials, textures, images and file lists of `imported` to those of `scene`.
// Material names get the prefix "PREFIX/". Cameras, lights and settings are discarded.
Model store_model(Scene& scene, Scene imported, const std::string& prefix);

// The transform from the model's space to world space. Throws Error if `size` or `on_floor` is set
// and the model has no extent.
Transform compute_model_transform(const Scene& scene, const Model& model,
                                  const ModelPlacement& placement);

// Appends a root node with the placement's name and category, the model's nodes below it as
// "NAME/NODE", and the model's instances. Returns the root's index. The caller keeps names unique.
// `to_world`, if given, replaces the placement's transform. After an Error, `scene` is unchanged.
uint32_t add_model(Scene& scene, const Model& model, const ModelPlacement& placement,
                   const std::optional<Transform>& to_world = {});

}  // namespace tiletrace
