#include "host/scene_build/scene_builder.h"

#include <algorithm>

#include "host/scene/transform_scene.h"
#include "host/scene_build/primitives.h"
#include "renderer/integrator/background.h"

namespace tiletrace {
namespace {

bool has_equal_emission(const Material& a, const Material& b) {
  return a.emission.value == b.emission.value && a.emission.texture == b.emission.texture &&
         a.emits_both_sides == b.emits_both_sides;
}

bool uses_material(const Shape& shape, uint32_t material) {
  return std::ranges::count(shape.meshes, material, &Mesh::material) > 0 ||
         std::ranges::count(shape.spheres, material, &Sphere::material) > 0;
}

// A singular transform, the scene's own included, makes an instance static. Coordinates that are
// too large for a tree are left to the checks of an ordinary update.
bool can_stay_dynamic(const Scene& scene, const TransformTable& instances) {
  const auto is_static = [&](uint32_t i) { return is_built_statically(scene.instances[i]); };
  const auto is_regular = [](const Transform& t) {
    const Vec3 magnitudes = abs(t.x) + abs(t.y) + abs(t.z) + abs(t.origin);
    return is_invertible(t) && max_component(magnitudes) < 1e14F;
  };
  return std::ranges::none_of(instances.indices, is_static) &&
         std::ranges::all_of(instances.to_world, is_regular);
}

}  // namespace

SceneBuilder::SceneBuilder(const Scene& scene, BuildBvhFunction build_tree)
    : scene_(scene), build_tree_(std::move(build_tree)) {
  update({});
}

// Extends `changes` by the geometry whose primitives store something that has changed. Returns
// whether the emission of a material has changed.
bool SceneBuilder::update_materials(SceneChanges& changes, ChangedMemory& changed) {
  const std::vector<Material> previous = std::move(data_->materials);
  material_features_ = build_materials(scene_, table_cache_, *data_);
  const std::vector<uint32_t> previous_tags =
      std::exchange(material_tags_, make_material_tags(data_->materials));
  changed.add_array(data_->materials);
  changed.add_array(data_->material_tables);
  changed.add_array(data_->media);
  if (changes.static_geometry) return true;

  bool has_new_emission = false;
  for (uint32_t i = 0; i < previous.size(); ++i) {
    const Material& material = data_->materials[i];
    has_new_emission = has_new_emission || !has_equal_emission(material, previous[i]);
    const auto emits_light = [](const Material& m) { return max_component(m.emission.value) > 0; };
    if (material_tags_[i] == previous_tags[i] &&
        is_emissive(material) == is_emissive(previous[i]) &&
        emits_light(material) == emits_light(previous[i]))
      continue;
    const std::vector<bool>& is_static = static_geometry_.uses_material;
    changes.static_geometry = changes.static_geometry || (i < is_static.size() && is_static[i]);
    changes.dynamic_instances = true;
    for (uint32_t shape = 0; shape < scene_.shapes.size(); ++shape) {
      if (uses_material(scene_.shapes[shape], i)) changes.replaced_shapes.insert(shape);
    }
  }
  return has_new_emission;
}

void SceneBuilder::rebuild_geometry(ChangedMemory& changed) {
  static_geometry_ = build_static_geometry(scene_, material_tags_, build_tree_, *data_);
  dynamic_geometry_.emplace(static_geometry_, *data_);
  for_each_attribute_array(*data_, [&changed](const auto& array) { changed.add_array(array); });
  changed.add_array(data_->spheres);
  changed.add_array(data_->nodes);
  changed.add_array(data_->primitives);
}

void SceneBuilder::update_lights(ChangedMemory& changed, std::vector<LightSource>* tree_input) {
  std::vector<const Emitters*> instance_emitters;
  instance_emitters.reserve(data_->instances.size());
  for (const uint32_t group : static_geometry_.instance_groups) {
    instance_emitters.push_back(&static_geometry_.emitters[group]);
  }
  std::ranges::copy(dynamic_geometry_->get_instance_emitters(),
                    std::back_inserter(instance_emitters));
  light_features_ =
      build_lights(scene_, static_geometry_.emitters[0], instance_emitters, *data_, tree_input);
  changed.add_array(data_->instances);
  changed.add_array(data_->local_lights);
  changed.add_array(data_->light_tree);
  changed.add_array(data_->shape_lights);
  changed.add_array(data_->shape_light_trees);
  changed.add_array(data_->emitter_lights);
  changed.add_array(data_->directional_lights);
  changed.add_array(data_->light_projections);
}

void SceneBuilder::update_view() {
  const bool has_spheres = static_geometry_.has_spheres || dynamic_geometry_->has_spheres();
  data_->features = material_features_ | texture_features_ | environment_features_ |
                    light_features_ | (has_spheres ? kFeatureSpheres : 0) |
                    (data_->instances.empty() ? 0 : kFeatureInstances);
  if (has_floor_or_background(data_->base_view)) data_->features |= kFeatureFloorAndBackground;
  data_->base_view.bounds = dynamic_geometry_->get_bounds();
  pad_bounds(data_->base_view.bounds);
  if (!static_geometry_.has_capsules && !dynamic_geometry_->has_capsules()) return;
  data_->features |= kFeatureCapsules;
  // Capsules may emit, although they are not sampled as lights.
  data_->base_view.emitter_bounds = data_->base_view.bounds;
}

ChangedMemory SceneBuilder::update(SceneChanges changes) {
  if (!std::exchange(is_valid_, false)) changes = {true, true, true, true, true, true};
  ChangedMemory changed;
  const bool has_new_emission = changes.materials && update_materials(changes, changed);
  if (changes.textures || changes.environment) {
    if (changes.textures) texture_features_ = build_textures(scene_, decoded_images_, *data_);
    environment_features_ = build_environment(scene_, *data_);
    changed.add_array(data_->textures);
  }

  data_->features = material_features_ | texture_features_;
  const bool may_need_array =
      changes.materials || changes.textures || !changes.replaced_shapes.empty();
  if (changes.static_geometry || (may_need_array && lacks_attribute_array(scene_, *data_))) {
    rebuild_geometry(changed);
    changes.static_geometry = changes.dynamic_instances = true;
  }
  const bool had_dynamic_emitters = dynamic_geometry_->has_emitters();
  if (changes.dynamic_instances) {
    dynamic_geometry_->update(scene_, changes, material_tags_, changed);
    build_object_labels(scene_, *data_);
    changed.add_array(data_->object_labels);
  }
  if (has_new_emission && !changes.static_geometry) {
    for (Emitters& emitters : static_geometry_.emitters) update_emitters(emitters, *data_);
    dynamic_geometry_->update_emitters();
  }

  const bool has_moved_emitters =
      changes.dynamic_instances && (had_dynamic_emitters || dynamic_geometry_->has_emitters());
  if (changes.static_geometry || changes.punctual_lights || has_new_emission ||
      has_moved_emitters) {
    update_lights(changed);
  }
  set_selection_probabilities(scene_, data_->base_view.lights);
  update_view();
  is_valid_ = true;
  return changed;
}

std::vector<ViewOffsets> SceneBuilder::add_views(const ViewTransforms& transforms,
                                                 ChangedMemory& changed) {
  if (!can_stay_dynamic(scene_, transforms.instances)) return {};
  const ViewInstances views = dynamic_geometry_->find_moved_instances(scene_, transforms);
  std::vector<ViewOffsets> offsets(views.view_count);
  if (views.moved.empty()) return offsets;

  is_valid_ = false;
  const bool moves_emitters = std::ranges::any_of(
      views.moved, [](const MovedInstance& moved) { return !moved.emitters->sources.empty(); });
  std::vector<LightSource> sources;
  if (moves_emitters) update_lights(changed, &sources);
  data_->base_view.bounds = dynamic_geometry_->add_views(views, offsets, changed);
  pad_bounds(data_->base_view.bounds);
  if (moves_emitters) {
    if (!add_view_lights(views, std::move(sources), offsets, *data_)) offsets.clear();
    changed.add_array(data_->local_lights);
    changed.add_array(data_->light_tree);
    changed.add_array(data_->view_leaves);
  }
  is_valid_ = true;
  return offsets;
}

}  // namespace tiletrace
