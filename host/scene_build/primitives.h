// Converts meshes and spheres to primitives and attributes, for static and dynamic geometry alike.
#pragma once

#include "host/device/scene_data.h"
#include "host/scene_build/bvh/bvh.h"

namespace tiletrace {

// The location of a mesh's triangles in the attribute arrays, and how they are written.
struct MeshRange {
  const Mesh* mesh;
  Transform to_world;
  uint32_t object;
  uint32_t first_triangle;
};

// The data of each material that its primitives store: its index, flags and PrimitiveKind.
std::vector<uint32_t> make_material_tags(std::span<const Material> materials);

// Calls function(array) for each array with one entry per triangle.
template <class Function>
void for_each_attribute_array(SceneData& scene_data, const Function& function) {
  function(scene_data.normals);
  function(scene_data.uvs);
  function(scene_data.second_uvs);
  function(scene_data.tangents);
  function(scene_data.colors);
}

// Writes one primitive for each triangle, and the attributes whose arrays are not empty.
void write_triangles(const MeshRange& range, std::span<const uint32_t> material_tags,
                     Primitive* output, SceneData& scene_data);

// Writes the attributes from index `first_sphere` on. The ids start at first_object + first_sphere.
void write_spheres(std::span<const Sphere> spheres, uint32_t first_sphere, uint32_t first_object,
                   std::span<const uint32_t> material_tags, Primitive* output,
                   SceneData& scene_data);

// `index` is into SceneData::instances, and `shape_bounds` is in object space.
Primitive make_instance_primitive(uint32_t index, const Transform& to_world,
                                  const Box& shape_bounds);

// Copies a tree and its leaf entries into the arrays of `scene_data`.
void store_bvh(const Bvh& bvh, std::span<const Primitive> primitives, uint32_t node_offset,
               uint32_t primitive_offset, SceneData& scene_data);

}  // namespace tiletrace
