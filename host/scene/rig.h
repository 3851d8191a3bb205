// A format-neutral description of one model's animation. An importer always produces the model in
// its default pose, for which it calls apply_default_pose on each skinned or morphed mesh. With
// ImportOptions::loads_animation, and if the file has a clip, it also adds a Rig to Scene::rigs.
//
// The importer must validate every index and array size that these comments state.
#pragma once

#include <span>

#include "host/scene/scene.h"
#include "renderer/geometry/deformation.h"

namespace tiletrace {

constexpr Vec4 kIdentityQuaternion{0, 0, 0, 1};

// Translation * rotation * scale. The quaternion is x, y, z, w, and need not be normalized.
Transform compose_transform(Vec3 translation, Vec4 quaternion, Vec3 scale);

// A node of the file's hierarchy, whether or not it is rendered. Cameras and lights refer to one by
// their member `rig_node`; they are at its origin and point along its -z axis, with +y up. For any
// other convention, add a child node.
struct RigNode {
  uint32_t parent = kInvalidIndex;      // any index into Rig::nodes; cycles are not allowed
  uint32_t scene_node = kInvalidIndex;  // index into Scene::nodes, if the node is there
  Transform to_world;                   // in the default pose, as in the imported Scene
  Transform to_parent;                  // in the default pose; for a root, equal to to_world
  // The factors of to_parent. They are read only if a channel replaces one of them.
  Vec3 translation{0, 0, 0};
  Vec4 rotation = kIdentityQuaternion;
  Vec3 scale{1, 1, 1};
  std::vector<float> morph_weights;  // of its meshes in the default pose; missing ones are 0
};

struct Skin {
  std::vector<uint32_t> joints;               // indices into Rig::nodes
  std::vector<Transform> inverse_bind_poses;  // from mesh space to each joint's; one for each joint
};

// Attaches a Scene instance to a node. Without a skin, the instance's to_world is the node's times
// to_node. With one, the vertices are in world space and to_world is to_node. An instance whose
// default pose has zero scale has is_visible false, and follows all visible ones.
struct RigInstance {
  uint32_t instance = 0;          // index into Scene::instances
  uint32_t node = 0;              // index into Rig::nodes; it also supplies the morph weights
  uint32_t skin = kInvalidIndex;  // index into Rig::skins
  Transform to_node;
  bool follows_node = false;  // with a skin: to_world is nevertheless the node's times to_node
};

// The keyframes of one property of one node. The first and last values hold outside their range.
struct AnimationChannel {
  enum class Property : uint8_t { Translation, Rotation, Scale, MorphWeights };
  // Linear is spherical for rotations. Cubic is glTF's Hermite spline.
  enum class Interpolation : uint8_t { Step, Linear, Cubic };

  uint32_t node = 0;  // index into Rig::nodes
  Property property = Property::Translation;
  Interpolation interpolation = Interpolation::Linear;
  std::vector<float> times;  // seconds; finite, not decreasing and not empty
  // Finite. Each time has one value: 3 floats, a quaternion, or one weight for each morph target.
  // With Cubic it has three: the incoming tangent (per second), the value and the outgoing tangent.
  std::vector<float> values;
};

struct AnimationClip {
  std::string name;  // may be empty
  std::vector<AnimationChannel> channels;
};

struct Rig {
  std::vector<RigNode> nodes;
  std::vector<Skin> skins;
  std::vector<RigInstance> instances;
  std::vector<AnimationClip> clips;
};

// Offsets from the bind pose. Each array is empty or has one entry for each vertex.
struct MorphTarget {
  std::vector<Vec3> positions, normals, tangents;
};

struct MeshDeformation {
  std::vector<MorphTarget> morph_targets;
  uint32_t influence_count = 0;  // for each vertex
  // Vertex by vertex. Each one with a positive weight has a joint index within the mesh's skin.
  std::vector<JointInfluence> influences;
  // The bind pose, which apply_default_pose fills.
  std::vector<Vec3> positions, normals;
  std::vector<Vec4> tangents;
  std::vector<float> dual_quaternion_weights;  // empty, or by vertex as in DeformationView
};

struct MeshPose {
  std::span<const float> morph_weights;  // missing ones are 0
  std::span<const Transform> joints;     // from compute_joint_transforms; empty without a skin
  Transform unweighted_transform;        // the node's to_world, for vertices without a joint
};

// The transform from the bind pose to world space of each joint. `to_world` is by rig node.
std::vector<Transform> compute_joint_transforms(const Skin& skin,
                                                std::span<const Transform> to_world);

// `targets` receives the array that the result points to.
DeformationView make_deformation_view(const MeshDeformation& deformation, const MeshPose& pose,
                                      std::vector<WeightedMorphTarget>& targets);

// Moves `mesh` from the bind pose to `pose`, and normalizes its normals and tangents. With
// `keeps_deformation`, which a Rig needs, it also fills mesh.deformation and mesh.bind_vertices.
void apply_default_pose(Mesh& mesh, MeshDeformation deformation, const MeshPose& pose,
                        bool keeps_deformation);

}  // namespace tiletrace
