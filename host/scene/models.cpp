#include "host/scene/models.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "host/scene/bounds.h"
#include "host/scene/names.h"
#include "host/scene/transform_scene.h"
#include "host/support/error.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

void offset_index(uint32_t& index, size_t offset) {
  if (index != kInvalidIndex) index += offset;
}

void offset_texture_indices(Material& m, size_t offset) {
  for (ColorInput* input : {&m.color, &m.emission, &m.specular_color, &m.eta, &m.k, &m.sheen_color,
                            &m.diffuse_transmission_color}) {
    offset_index(input->texture, offset);
  }
  for (ScalarInput* input :
       {&m.roughness, &m.roughness_v, &m.opacity, &m.metallic, &m.specular, &m.transmission,
        &m.clearcoat, &m.clearcoat_roughness, &m.clearcoat_gloss, &m.clearcoat_normal_map}) {
    offset_index(input->texture, offset);
  }
  for (ScalarInput* input :
       {&m.sheen, &m.sheen_roughness, &m.sheen_tint, &m.anisotropy, &m.anisotropy_rotation,
        &m.diffuse_transmission, &m.iridescence, &m.iridescence_thickness, &m.specular_tint,
        &m.flatness, &m.normal_map, &m.bump_map, &m.blend}) {
    offset_index(input->texture, offset);
  }
}

template <class T>
void append_items(std::vector<T>& target, std::vector<T>& source) {
  std::ranges::move(source, std::back_inserter(target));
}

// Only instances can be transformed, so each world-space sphere becomes a shape.
void convert_world_spheres(Scene& scene) {
  for (const Sphere& sphere : scene.spheres) {
    scene.instances.push_back(
        {.shape = static_cast<uint32_t>(scene.shapes.size()), .node = sphere.node});
    scene.shapes.push_back({.spheres = {sphere}});
  }
}

void append_material_names(Scene& scene, const Scene& imported, const std::string& prefix) {
  UniqueNames names;
  for (const std::string& name : scene.material_names) names.try_add_name(name);
  scene.material_names.resize(scene.materials.size());
  for (const std::string& name : imported.material_names) {
    scene.material_names.push_back(names.add_name(fmt::format("{}/{}", prefix, name)));
  }
}

Box compute_model_bounds(const Scene& scene, const Model& model, const Transform& to_world) {
  Box bounds;
  for (const Instance& instance : model.instances) {
    if (!instance.is_visible) continue;
    bounds =
        merge(bounds, compute_bounds(scene.shapes[instance.shape], to_world * instance.to_world));
  }
  return bounds;
}

}  // namespace

Model store_model(Scene& scene, Scene imported, const std::string& prefix) {
  convert_world_spheres(imported);
  for (Instance& instance : imported.instances) instance.shape += scene.shapes.size();
  for (Shape& shape : imported.shapes) {
    for (Mesh& mesh : shape.meshes) mesh.material += scene.materials.size();
    for (Sphere& sphere : shape.spheres) sphere.material += scene.materials.size();
  }
  for (Material& material : imported.materials) {
    offset_texture_indices(material, scene.textures.size());
    offset_index(material.first, scene.materials.size());
    offset_index(material.second, scene.materials.size());
  }
  for (Texture& texture : imported.textures) offset_index(texture.image, scene.images.size());
  append_material_names(scene, imported, prefix);
  append_items(scene.shapes, imported.shapes);
  append_items(scene.materials, imported.materials);
  append_items(scene.textures, imported.textures);
  append_items(scene.images, imported.images);
  append_items(scene.variant_names, imported.variant_names);
  append_items(scene.source_files, imported.source_files);
  append_items(scene.referenced_files, imported.referenced_files);
  return {std::move(imported.nodes), std::move(imported.instances), std::move(imported.rigs)};
}

Transform compute_model_transform(const Scene& scene, const Model& model,
                                  const ModelPlacement& placement) {
  const auto get_bounds = [&](const Transform& transform) {
    const Box bounds = compute_model_bounds(scene, model, transform);
    if (is_empty(bounds) || !std::isnormal(max_component(bounds.high - bounds.low))) {
      throw Error(fmt::format("object {}: size and on_floor need a model with nonzero extent",
                              quote_excerpt(placement.name)));
    }
    return bounds;
  };
  Transform transform = placement.z_up ? kZUpToYUp : Transform{};
  if (placement.size) {
    const Box bounds = get_bounds(transform);
    const float factor = *placement.size / max_component(bounds.high - bounds.low);
    transform = make_scaling(splat(factor)) * make_translation(-get_center(bounds)) * transform;
  }
  const Vec3 degrees = placement.rotation;
  transform =
      make_rotation({0, 0, 1}, radians(degrees.z)) * make_rotation({0, 1, 0}, radians(degrees.y)) *
      make_rotation({1, 0, 0}, radians(degrees.x)) * make_scaling(placement.scale) * transform;
  if (placement.on_floor) transform.origin.y -= get_bounds(transform).low.y;
  transform.origin += placement.position;
  return transform;
}

uint32_t add_model(Scene& scene, const Model& model, const ModelPlacement& placement,
                   const std::optional<Transform>& to_world) {
  const size_t instance_count = scene.instances.size() + model.instances.size();
  if (instance_count > limits::kMaxInstanceCount) {
    throw Error(fmt::format("object {} raises the instance count to {}; the maximum is {}",
                            quote_excerpt(placement.name), instance_count,
                            limits::kMaxInstanceCount));
  }
  const Transform transform =
      to_world ? *to_world : compute_model_transform(scene, model, placement);
  const uint32_t root = add_node(
      scene, {.name = placement.name, .to_world = transform, .category = placement.category});
  for (const Node& node : model.nodes) {
    add_node(scene, {.name = placement.name + "/" + node.name,
                     .parent = node.parent == kInvalidIndex ? root : root + 1 + node.parent,
                     .to_world = transform * node.to_world});
  }
  for (SceneRig rig : model.rigs) {
    rig.to_world = transform * rig.to_world;
    rig.first_instance += scene.instances.size();
    rig.first_node += root + 1;
    scene.rigs.push_back(rig);
  }
  for (Instance instance : model.instances) {
    instance.node += root + 1;
    instance.to_world = transform * instance.to_world;
    scene.instances.push_back(instance);
  }
  return root;
}

}  // namespace tiletrace
