// The invariants of an imported Scene, for any input.
#pragma once

#include <algorithm>
#include <string>

#include "host/scene/scene.h"

namespace tiletrace {

inline std::string find_mesh_violation(const Mesh& mesh, const Scene& scene) {
  const size_t vertex_count = mesh.positions.size();
  for (const size_t size :
       {mesh.normals.size(), mesh.uvs[0].size(), mesh.uvs[1].size(), mesh.tangents.size(),
        mesh.colors.size(), mesh.radii.size(), mesh.scalars.size()}) {
    if (size != 0 && size != vertex_count) return "an attribute has the wrong length";
  }
  for (const auto& triangle : mesh.triangles) {
    if (std::ranges::max(triangle) >= vertex_count) return "a vertex index is out of range";
  }
  for (const auto& capsule : mesh.capsules) {
    if (std::ranges::max(capsule) >= mesh.radii.size()) return "a capsule's vertex has no radius";
    if (!mesh.triangles.empty()) return "a mesh has both triangles and capsules";
  }
  for (const Vec3 point : mesh.positions) {
    if (!std::isfinite(point.x) || !std::isfinite(point.y) || !std::isfinite(point.z)) {
      return "a position is not finite";
    }
  }
  return mesh.material < scene.materials.size() ? "" : "a material index is out of range";
}

// The first violated invariant, or an empty string.
inline std::string find_scene_violation(const Scene& scene) {
  for (const Shape& shape : scene.shapes) {
    for (const Mesh& mesh : shape.meshes) {
      if (std::string violation = find_mesh_violation(mesh, scene); !violation.empty())
        return violation;
    }
  }
  for (const Instance& instance : scene.instances) {
    if (instance.shape >= scene.shapes.size()) return "a shape index is out of range";
  }
  for (const Texture& texture : scene.textures) {
    if (texture.image != kInvalidIndex && texture.image >= scene.images.size()) {
      return "an image index is out of range";
    }
  }
  for (const Material& material : scene.materials) {
    for (const uint32_t texture :
         {material.color.texture, material.emission.texture, material.roughness.texture,
          material.opacity.texture, material.normal_map.texture, material.bump_map.texture}) {
      if (texture != kInvalidIndex && texture >= scene.textures.size()) {
        return "a texture index is out of range";
      }
    }
  }
  return "";
}

}  // namespace tiletrace
