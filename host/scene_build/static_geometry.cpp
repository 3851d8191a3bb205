#include "host/scene_build/static_geometry.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene/transform_scene.h"
#include "host/scene_build/capsule_primitives.h"
#include "host/scene_build/primitives.h"
#include "host/support/error.h"
#include "host/support/limits.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// World-space copies trace faster than instances, and give their emitters less noise. These are
// the maximum numbers of triangles that copies may add.
constexpr uint64_t kCopyBudget = 250'000;
constexpr uint64_t kEmissiveCopyBudget = 4'000'000;
static_assert(limits::kMaxTriangleCount < kTagMask);

// The primitives of each BVH. Group 0 is in world space; every other group is an instanced shape.
// A group holds its triangles, then its capsules, then its spheres, then its instances.
using PrimitiveGroups = std::vector<Array<Primitive>>;

struct GroupedMesh {
  MeshRange range;
  uint32_t group;
  uint32_t first_primitive;  // in the group
};

struct GeometryLayout {
  std::vector<GroupedMesh> meshes;
  std::vector<uint32_t> instanced_objects;  // indices into Scene::instances
  std::vector<uint32_t> shape_groups;       // 0 for a shape that is never instanced
  std::vector<uint32_t> group_sizes{0};
  uint32_t triangle_count = 0;

  void add_shape(const Shape& shape, const Transform& to_world, uint32_t object, uint32_t group) {
    const uint64_t new_count = triangle_count + count_triangles(shape);
    if (new_count > limits::kMaxTriangleCount) {
      throw Error(fmt::format("object {} raises the triangle count to {}; the maximum is {}",
                              object, new_count, limits::kMaxTriangleCount));
    }
    for (const Mesh& mesh : shape.meshes) {
      meshes.push_back({{&mesh, to_world, object, triangle_count}, group, group_sizes[group]});
      group_sizes[group] += mesh.triangles.size();
      triangle_count += mesh.triangles.size();
    }
  }
};

std::vector<bool> select_copied_shapes(const Scene& scene) {
  std::vector<uint64_t> use_counts(scene.shapes.size());
  for (const Instance& instance : scene.instances) {
    if (is_built_statically(instance)) ++use_counts[instance.shape];
  }
  const auto is_emitter = [&](const Mesh& mesh) {
    return max_component(scene.materials[mesh.material].emission.value) > 0;
  };
  std::vector<bool> is_copied(scene.shapes.size(), true);
  uint64_t total_cost = 0;  // in added triangles
  uint64_t emissive_budget = kEmissiveCopyBudget;
  for (size_t i = 0; i < use_counts.size(); ++i) {
    if (use_counts[i] <= 1) continue;
    const uint64_t cost = (use_counts[i] - 1) * count_triangles(scene.shapes[i]);
    total_cost += cost;
    is_copied[i] = cost == 0 || (cost <= emissive_budget &&
                                 std::ranges::any_of(scene.shapes[i].meshes, is_emitter));
    if (is_copied[i]) emissive_budget -= cost;
  }
  if (total_cost <= kCopyBudget) is_copied.assign(is_copied.size(), true);
  return is_copied;
}

GeometryLayout make_layout(const Scene& scene) {
  const std::vector<bool> is_copied = select_copied_shapes(scene);
  GeometryLayout layout;
  layout.shape_groups.resize(scene.shapes.size());
  for (uint32_t object = 0; object < scene.instances.size(); ++object) {
    if (!is_built_statically(scene.instances[object])) continue;
    const uint32_t shape_index = scene.instances[object].shape;
    const Transform& to_world = scene.instances[object].to_world;
    const Shape& shape = scene.shapes[shape_index];
    if (to_world.x == splat(0) && to_world.y == splat(0) && to_world.z == splat(0)) continue;
    const uint64_t nontriangle_count = count_capsules(shape) + shape.spheres.size();
    if ((is_copied[shape_index] && nontriangle_count == 0) || !is_invertible(to_world)) {
      layout.add_shape(shape, to_world, object, 0);
      continue;
    }
    layout.instanced_objects.push_back(object);
    if (layout.shape_groups[shape_index] != 0) continue;
    layout.shape_groups[shape_index] = layout.group_sizes.size();
    layout.group_sizes.push_back(0);
    layout.add_shape(shape, {}, object, layout.shape_groups[shape_index]);
    layout.group_sizes.back() += nontriangle_count;
  }
  return layout;
}

// Calls function(array, is_needed) for each optional attribute array.
template <class Data, class Function>
void for_each_optional_array(const Scene& scene, Data& scene_data, const Function& function) {
  const auto has_feature = [&](Features features) { return (scene_data.features & features) != 0; };
  const auto any_mesh_has = [&scene](auto attribute) {
    return std::ranges::any_of(scene.shapes, [attribute](const Shape& shape) {
      return !std::ranges::all_of(shape.meshes, std::ranges::empty, attribute);
    });
  };
  function(scene_data.uvs, has_feature(kFeatureTextures | kFeatureTangentFrames) ||
                               scene.settings.has_coordinate_passes);
  function(scene_data.second_uvs,
           std::ranges::any_of(scene.textures, [](const Texture& t) { return t.uv_set != 0; }));
  function(scene_data.tangents,
           has_feature(kFeatureTangentFrames) && any_mesh_has(&Mesh::tangents));
  function(scene_data.colors, has_feature(kFeatureVertexAttributes) && any_mesh_has(&Mesh::colors));
}

void allocate_attributes(const Scene& scene, uint32_t triangle_count, SceneData& scene_data) {
  // The size is at least 1, since sphere shading also tests the UV pointers for null.
  const size_t size = std::max(triangle_count, 1U);
  scene_data.normals = Array<TriangleNormals>(size);
  for_each_optional_array(scene, scene_data, [size]<class T>(Array<T>& array, bool is_needed) {
    array = Array<T>(is_needed ? size : 0);
  });
}

// DeviceInstance::root holds a group index until the BVHs are built.
void add_instances(const Scene& scene, const GeometryLayout& layout, Primitive* output,
                   SceneData& scene_data) {
  std::vector<Box> boxes(scene.shapes.size());
  for_each_index(boxes.size(), 1, [&](size_t shape) {
    if (layout.shape_groups[shape] != 0) boxes[shape] = compute_bounds(scene.shapes[shape]);
  });
  scene_data.instances.clear();
  for (const uint32_t object : layout.instanced_objects) {
    const Instance& instance = scene.instances[object];
    const auto index = static_cast<uint32_t>(scene_data.instances.size());
    output[index] = make_instance_primitive(index, instance.to_world, boxes[instance.shape]);
    scene_data.instances.push_back({.to_object = inverse(instance.to_world),
                                    .to_world = instance.to_world,
                                    .root = layout.shape_groups[instance.shape],
                                    .object = object});
  }
}

PrimitiveGroups write_groups(const Scene& scene, GeometryLayout& layout,
                             std::span<const uint32_t> tags, SceneData& scene_data) {
  const size_t first_sphere = layout.group_sizes[0];
  const size_t first_instance = first_sphere + scene.spheres.size();
  layout.group_sizes[0] = first_instance + layout.instanced_objects.size();
  PrimitiveGroups groups(layout.group_sizes.begin(), layout.group_sizes.end());
  for_each_index(layout.meshes.size(), 1, [&](size_t i) {
    const auto& [range, group, first_primitive] = layout.meshes[i];
    write_triangles(range, tags, groups[group].data() + first_primitive, scene_data);
  });

  scene_data.spheres.clear();
  const auto add_spheres = [&](std::span<const Sphere> spheres, Primitive* output) {
    const size_t offset = scene_data.spheres.size();
    scene_data.spheres.resize(offset + spheres.size());
    write_spheres(spheres, offset, scene.instances.size(), tags, output, scene_data);
  };
  add_spheres(scene.spheres, groups[0].data() + first_sphere);
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    const uint32_t group = layout.shape_groups[shape];
    const std::vector<Sphere>& spheres = scene.shapes[shape].spheres;
    if (group == 0) continue;
    write_capsules(scene.shapes[shape], tags,
                   groups[group].data() + count_triangles(scene.shapes[shape]));
    add_spheres(spheres, groups[group].end() - spheres.size());
  }
  add_instances(scene, layout, groups[0].data() + first_instance, scene_data);
  return groups;
}

// Builds one BVH per group, and concatenates their nodes and primitives. Returns the bounds.
Box build_bvhs(const PrimitiveGroups& groups, const BuildBvhFunction& build_tree,
               SceneData& scene_data) {
  std::vector<Bvh> bvhs(groups.size());
  for_each_index(groups.size(), 1, [&](size_t group) { bvhs[group] = build_tree(groups[group]); });
  std::vector<uint32_t> node_offsets{0};
  std::vector<uint32_t> primitive_offsets{0};
  for (const Bvh& bvh : bvhs) {
    node_offsets.push_back(node_offsets.back() + bvh.nodes.size());
    primitive_offsets.push_back(primitive_offsets.back() + bvh.primitive_indices.size());
  }
  scene_data.nodes = Array<WideNode>(node_offsets.back());
  scene_data.primitives = Array<Primitive>(primitive_offsets.back());
  for_each_index(groups.size(), 1, [&](size_t i) {
    store_bvh(bvhs[i], groups[i], node_offsets[i], primitive_offsets[i], scene_data);
  });
  for (DeviceInstance& instance : scene_data.instances) instance.root = node_offsets[instance.root];
  return bvhs[0].bounds;
}

std::vector<bool> find_used_materials(const Scene& scene, const GeometryLayout& layout) {
  std::vector<bool> is_used(scene.materials.size());
  for (const GroupedMesh& mesh : layout.meshes) is_used[mesh.range.mesh->material] = true;
  for (const Sphere& sphere : scene.spheres) is_used[sphere.material] = true;
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    if (layout.shape_groups[shape] == 0) continue;
    for (const Sphere& sphere : scene.shapes[shape].spheres) is_used[sphere.material] = true;
  }
  return is_used;
}

}  // namespace

bool lacks_attribute_array(const Scene& scene, const SceneData& scene_data) {
  bool is_lacking = false;
  for_each_optional_array(scene, scene_data, [&is_lacking](const auto& array, bool is_needed) {
    is_lacking = is_lacking || (is_needed && array.empty());
  });
  return is_lacking;
}

StaticGeometry build_static_geometry(const Scene& scene, std::span<const uint32_t> material_tags,
                                     const BuildBvhFunction& build_tree, SceneData& scene_data) {
  GeometryLayout layout = make_layout(scene);
  allocate_attributes(scene, layout.triangle_count, scene_data);
  PrimitiveGroups groups = write_groups(scene, layout, material_tags, scene_data);
  StaticGeometry geometry{.triangle_count = layout.triangle_count,
                          .has_spheres = !scene_data.spheres.empty(),
                          .uses_material = find_used_materials(scene, layout)};
  geometry.has_capsules = std::ranges::any_of(layout.meshes, [](const GroupedMesh& entry) {
    return entry.group != 0 && !entry.range.mesh->capsules.empty();
  });
  geometry.emitters.resize(groups.size());
  for_each_index(groups.size(), 1,
                 [&](size_t i) { geometry.emitters[i] = find_emitters(groups[i], scene_data); });
  for (const DeviceInstance& instance : scene_data.instances) {
    geometry.instance_groups.push_back(instance.root);
  }
  geometry.bounds = build_bvhs(groups, build_tree, scene_data);
  geometry.root = scene_data.nodes[0];
  return geometry;
}

}  // namespace tiletrace
