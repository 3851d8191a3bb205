#include "host/import/gltf/nodes.h"

#include "host/import/gltf/accessor.h"
#include "host/scene/file_point.h"
#include "host/scene/names.h"
#include "host/support/limits.h"

namespace tiletrace::gltf {
namespace {

// The node's origin in double precision, which georeferenced files need.
FilePoint compute_origin(const Json& node, const Transform& parent, FilePoint parent_origin) {
  const size_t offset = node["matrix"] ? 12 : 0;  // of the translation in a column-major matrix
  const Json values = node[node["matrix"] ? "matrix" : "translation"];
  const Vec3 basis[] = {parent.x, parent.y, parent.z};
  for (int i = 0; values && i < 3; ++i) {
    const double coordinate = values.get_element(offset + i).get_double();
    for (int axis = 0; axis < 3; ++axis) parent_origin[axis] += coordinate * basis[i][axis];
  }
  return parent_origin;
}

class HierarchyReader {
 public:
  HierarchyReader(const Document& document, Vec3 origin)
      : document_(document),
        origin_(origin),
        nodes_(document["nodes"]),
        children_(nodes_.size()),
        is_reachable_(nodes_.size()),
        is_visible_(nodes_.size()),
        is_visited_(nodes_.size()) {}

  Hierarchy read() {
    result_.to_world.resize(nodes_.size());
    link_children();
    for (uint32_t i = 0; i < children_.size(); ++i) {
      if (!has_parent(i)) compute_transforms(i, {}, {}, true, 1);
    }
    const Json scenes = document_["scenes"];
    for (uint32_t i = 0; i < children_.size(); ++i) {
      // Each node has at most one parent, so only a cycle makes a node unreachable from the roots.
      if (!is_reachable_[i]) nodes_.get_element(i).throw_error("descends from a cycle of nodes");
      // A file without scenes is a library of nodes, all of which are rendered.
      if (!has_parent(i) && scenes.size() == 0) collect_scene_nodes(i);
    }
    if (scenes.size() > 0) {
      uint32_t index = 0;
      document_.read_optional("the first scene is used", [&] {
        if (document_["scene"]) index = document_["scene"].get_index_into(scenes);
      });
      const Json scene = scenes.get_element(index);
      for (const Json& node : scene["nodes"].get_elements())
        collect_scene_nodes(node.get_index_into(nodes_));
    }
    return std::move(result_);
  }

 private:
  bool has_parent(uint32_t index) const { return result_.parents[index] != kInvalidIndex; }

  // Fills children_ and result_.parents.
  void link_children() {
    result_.parents.assign(nodes_.size(), kInvalidIndex);
    for (uint32_t i = 0; i < children_.size(); ++i) {
      for (const Json& child : nodes_.get_element(i)["children"].get_elements()) {
        const uint32_t index = child.get_index_into(nodes_);
        if (has_parent(index))
          child.throw_error("references node {}, which already has a parent", index);
        result_.parents[index] = i;
        children_[i].push_back(index);
      }
    }
  }

  void compute_transforms(uint32_t index, const Transform& parent, const FilePoint& parent_position,
                          bool is_parent_visible, uint32_t depth) {
    const Json node = nodes_.get_element(index);
    if (depth > limits::kMaxNodeDepth)
      node.throw_error("exceeds the depth limit of {}", limits::kMaxNodeDepth);
    Transform& to_world = result_.to_world[index];
    FilePoint position = parent_position;
    try {
      to_world = parent * read_local_transform(node);
      position = compute_origin(node, parent, parent_position);
      to_world.origin = convert_to_scene_space(position, origin_);
    } catch (const JsonError& error) {
      document_.add_warning(error.get_problem() + "; the node and its descendants are ignored");
      if (result_.first_error.empty()) result_.first_error = error.get_problem();
      to_world = {splat(NAN), splat(NAN), splat(NAN), splat(NAN)};
      position.fill(NAN);
    }
    is_reachable_[index] = true;
    bool is_visible = is_parent_visible && !std::isnan(position[0]);
    document_.read_optional("it is ignored", [&] {
      is_visible &= node.get_extension("KHR_node_visibility")["visible"].get_bool(true);
    });
    is_visible_[index] = is_visible;
    for (const uint32_t child : children_[index])
      compute_transforms(child, to_world, position, is_visible, depth + 1);
  }

  // Some exporters list children in the scene as well as their parents.
  void collect_scene_nodes(uint32_t index) {
    if (is_visited_[index]) return;
    is_visited_[index] = true;
    result_.scene_nodes.push_back(index);
    if (is_visible_[index]) result_.visible_nodes.push_back(index);
    for (const uint32_t child : children_[index]) collect_scene_nodes(child);
  }

  const Document& document_;
  Vec3 origin_;
  Json nodes_;
  std::vector<std::vector<uint32_t>> children_;
  std::vector<bool> is_reachable_;
  std::vector<bool> is_visible_;
  std::vector<bool> is_visited_;
  Hierarchy result_;
};

std::string read_node_name(const Document& document, uint32_t index) {
  const Json node = document["nodes"].get_element(index);
  std::string name = node.get_name();
  if (!name.empty() || !node["mesh"]) return name;
  name = node["mesh"].dereference(document["meshes"]).get_name();
  return make_fallback_name(name.empty() ? "mesh" : name);
}

}  // namespace

Transform read_local_transform(const Json& node) {
  if (const Json matrix = node["matrix"]) {
    const std::vector<float> m = matrix.get_floats();
    if (m.size() != 16) matrix.throw_error("must have 16 elements, but has {}", m.size());
    return {{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
  }
  return compose_transform(node["translation"] ? node["translation"].get_vec3() : splat(0),
                           node["rotation"] ? node["rotation"].get_vec4() : kIdentityQuaternion,
                           node["scale"] ? node["scale"].get_vec3() : splat(1));
}

Hierarchy read_hierarchy(const Document& document, Vec3 origin) {
  return HierarchyReader(document, origin).read();
}

std::vector<uint32_t> add_visible_nodes(const Document& document, const Hierarchy& hierarchy,
                                        Scene& scene) {
  std::vector<bool> is_pending(hierarchy.parents.size());
  for (const uint32_t index : hierarchy.visible_nodes) is_pending[index] = true;
  std::vector<uint32_t> scene_indices(hierarchy.parents.size(), kInvalidIndex);
  // A scene may list a node before its parent, or without it.
  const auto add_after_parent = [&](const auto& self, uint32_t index) -> uint32_t {
    if (index == kInvalidIndex) return kInvalidIndex;
    if (is_pending[index]) {
      is_pending[index] = false;
      const uint32_t parent = self(self, hierarchy.parents[index]);
      scene_indices[index] =
          add_node(scene, {read_node_name(document, index), parent, hierarchy.to_world[index]});
    }
    return scene_indices[index];
  };
  scene.nodes.reserve(hierarchy.visible_nodes.size());
  for (const uint32_t index : hierarchy.visible_nodes) add_after_parent(add_after_parent, index);
  return scene_indices;
}

Skin read_skin(const Document& document, uint32_t skin_index) {
  const Json source = document["skins"].get_element(skin_index);
  Skin skin;
  for (const Json& joint : source["joints"].get_elements())
    skin.joints.push_back(joint.get_index_into(document["nodes"]));
  skin.inverse_bind_poses.resize(skin.joints.size());
  if (const Json index = source["inverseBindMatrices"]) {
    const Accessor matrices(document, index, 16);
    matrices.check_min_count(skin.joints.size());
    for (size_t i = 0; i < skin.joints.size(); ++i) {
      const auto read_column = [&](uint32_t n) { return xyz(matrices.read_vec4(i, {}, 4 * n)); };
      skin.inverse_bind_poses[i] = {read_column(0), read_column(1), read_column(2), read_column(3)};
    }
  }
  return skin;
}

}  // namespace tiletrace::gltf
