// A model as the helper process reads it: a hierarchy in the bind pose, and materials as
// properties.
#pragma once

#include <map>

#include "host/scene/rig.h"

namespace tiletrace::model {

struct TextureReference {
  std::string file_name;
  uint32_t embedded_image = kInvalidIndex;  // index into Model::images; it replaces the file
  uint32_t uv_set = 0;
  Wrap wrap_u = Wrap::Repeat;
  Wrap wrap_v = Wrap::Repeat;
  // Applied in this order to the file's UVs, whose v increases upward.
  Vec2 scale{1, 1};
  float rotation = 0;  // radians, counterclockwise
  Vec2 translation{0, 0};
};

// Keys are lowercase. They are assimp's, such as "$clr.diffuse" and "$tex.diffuse", or else the
// names of FBX properties, such as "maya|basecolor".
struct MaterialProperties {
  std::string name;
  std::map<std::string, Vec3> values;  // a scalar fills all three components
  std::map<std::string, TextureReference> textures;
};

struct ModelMesh {
  // Its v increases upward, and its colors are sRGB. ModelNode::materials replaces its material.
  Mesh mesh;
  MeshDeformation deformation;
  Skin skin;  // the joints index Model::nodes
};

struct ModelNode {
  std::string name;  // if empty, the node is an object of the scene only if it has meshes
  RigNode pose;      // its parent has a lower index; to_world and scene_node are not set
  std::vector<uint32_t> meshes;
  std::vector<uint32_t> materials;  // one for each mesh
  Transform geometry_to_node;       // not inherited by children
  // If set, the node also moves its skinned meshes, after this transform from world space.
  std::optional<Transform> skinned_to_node;
};

// Cameras and lights point along their node's -z axis, with +y up.
struct ModelCamera {
  std::string name;
  uint32_t node = 0;
  Camera::FovAxis fov_axis = Camera::FovAxis::X;
  float fov = 0;           // degrees
  float ortho_extent = 0;  // in world space; 0 for a perspective camera
  float aspect = 0;        // 0 if it is unknown
};

struct ModelLight {
  uint32_t node = 0;
  PunctualLight::Kind kind = PunctualLight::Kind::Point;
  Vec3 color{1, 1, 1};    // times the intensity; in watts in Blender's files
  float inner_angle = 0;  // radians from the axis
  float outer_angle = 0;
};

struct Model {
  std::vector<ModelNode> nodes;  // the first is the root
  std::vector<ModelMesh> meshes;
  std::vector<MaterialProperties> materials;
  std::vector<std::string> images;  // encoded
  std::vector<ModelCamera> cameras;
  std::vector<ModelLight> lights;
  std::vector<AnimationClip> clips;
  std::string generator;
  std::vector<std::string> warnings;

  bool is_from_blender() const { return generator.starts_with("Blender"); }

  // Returns the index of a new, unnamed node.
  uint32_t add_node(uint32_t parent, const Transform& to_parent) {
    nodes.push_back({.pose = {.parent = parent, .to_parent = to_parent}});
    return nodes.size() - 1;
  }
};

}  // namespace tiletrace::model
