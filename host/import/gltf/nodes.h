// The node hierarchy, and the skins, animations, cameras, lights and mesh instances that its nodes
// define.
#pragma once

#include "host/import/gltf/document.h"
#include "host/scene/rig.h"

namespace tiletrace::gltf {

struct Hierarchy {
  std::vector<Transform> to_world;      // of every node, since joints may lie outside the scene
  std::vector<uint32_t> parents;        // of every node; kInvalidIndex for a root
  std::vector<uint32_t> scene_nodes;    // of the default scene, parents before their children
  std::vector<uint32_t> visible_nodes;  // the scene_nodes that KHR_node_visibility does not hide
  std::string first_error;  // why a node was ignored; its to_world and its descendants' are NaN
  uint32_t rig_index = kInvalidIndex;  // into Scene::rigs, if the animations are loaded
};

Transform read_local_transform(const Json& node);

// Subtracts `origin` from all world-space positions.
Hierarchy read_hierarchy(const Document& document, Vec3 origin);

// Adds the visible nodes to scene.nodes. Returns the index there of each of the file's nodes.
std::vector<uint32_t> add_visible_nodes(const Document& document, const Hierarchy& hierarchy,
                                        Scene& scene);

Skin read_skin(const Document& document, uint32_t skin_index);

// The clips, and the nodes with the file's indices. load_shapes adds what concerns meshes. Returns
// null for a file without animations.
std::shared_ptr<Rig> read_rig(const Document& document, const Hierarchy& hierarchy, Vec3 origin);

// Sorted by glTF camera index.
std::vector<Camera> read_cameras(const Document& document, const Hierarchy& hierarchy);

// In candela and lux.
std::vector<PunctualLight> read_punctual_lights(const Document& document,
                                                const Hierarchy& hierarchy);

// Fills the scene's nodes, shapes and instances, and the materials, textures and images that they
// use. `rig` may be null.
void load_shapes(const Document& document, const Hierarchy& hierarchy, uint32_t variant,
                 bool keeps_uvs, Scene& scene, Rig* rig);

}  // namespace tiletrace::gltf
