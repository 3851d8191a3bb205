// The geometry that is not dynamic: one world BVH, and one BVH for each instanced shape.
#pragma once

#include "host/scene_build/bvh/bvh.h"
#include "host/scene_build/lights.h"

namespace tiletrace {

// Occupies the start of each geometry array of SceneData.
struct StaticGeometry {
  WideNode root;
  Box bounds;
  uint32_t triangle_count = 0;
  bool has_spheres = false;
  bool has_capsules = false;
  std::vector<Emitters> emitters;         // of the world, then of each instanced shape
  std::vector<uint32_t> instance_groups;  // each instance's index into `emitters`
  std::vector<bool> uses_material;
};

// Whether the materials and textures of `scene_data` need an attribute array that it lacks.
bool lacks_attribute_array(const Scene& scene, const SceneData& scene_data);

// Replaces all geometry arrays. The materials and textures must have been built.
StaticGeometry build_static_geometry(const Scene& scene, std::span<const uint32_t> material_tags,
                                     const BuildBvhFunction& build_tree, SceneData& scene_data);

}  // namespace tiletrace
