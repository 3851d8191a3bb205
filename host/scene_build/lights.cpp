#include "host/scene_build/lights.h"

#include <cmath>
#include <unordered_map>

#include "host/scene/bounds.h"

namespace tiletrace {
namespace {

void clear_lights(SceneData& scene_data) {
  scene_data.local_lights.clear();
  scene_data.shape_lights.clear();
  scene_data.shape_light_trees.clear();
  scene_data.emitter_lights.clear();
  scene_data.view_leaves.clear();
  scene_data.directional_lights.clear();
  scene_data.light_projections.clear();
  for (DeviceInstance& instance : scene_data.instances) {
    instance.light = kNoLight;
    instance.first_emitter = 0;
  }
}

// The start of one shape's ranges in emitter_lights, and in shape_lights and shape_light_trees.
struct ShapeOffsets {
  uint32_t first_emitter;
  uint32_t first_light;
};

ShapeOffsets append_shape_lights(const Emitters& emitters, SceneData& scene_data) {
  if (!emitters.shape_lights)
    emitters.shape_lights = std::make_unique<ShapeLights>(build_shape_lights(emitters.sources));
  const ShapeLights& shape = *emitters.shape_lights;
  const ShapeOffsets offsets{static_cast<uint32_t>(scene_data.emitter_lights.size()),
                             static_cast<uint32_t>(scene_data.shape_lights.size())};
  scene_data.emitter_lights.resize(offsets.first_emitter + emitters.sources.size(), kNoLight);
  for (uint32_t i = 0; i < shape.sources.size(); ++i) {
    scene_data.emitter_lights[offsets.first_emitter + shape.sources[i].emitter_number] = i;
    scene_data.shape_lights.push_back(shape.sources[i].light);
  }
  std::vector<LightNode>& trees = scene_data.shape_light_trees;
  trees.insert(trees.end(), shape.tree.begin(), shape.tree.end());
  trees.resize(scene_data.shape_lights.size());  // a tree has one node fewer than it has lights
  return offsets;
}

// Also stores the shapes' lights, and extends emitter_bounds.
void add_instance_sources(std::span<const Emitters* const> instance_emitters,
                          std::vector<LightSource>& sources, SceneData& scene_data) {
  std::unordered_map<const Emitters*, ShapeOffsets> shape_offsets;
  Box& bounds = scene_data.base_view.emitter_bounds;
  for (uint32_t i = 0; i < instance_emitters.size(); ++i) {
    const Emitters& emitters = *instance_emitters[i];
    if (emitters.sources.empty()) continue;
    const auto [entry, is_new] = shape_offsets.try_emplace(&emitters);
    if (is_new) entry->second = append_shape_lights(emitters, scene_data);
    DeviceInstance& instance = scene_data.instances[i];
    instance.first_emitter = entry->second.first_emitter;
    bounds = merge(bounds, transform_box(instance.to_world, emitters.bounds));
    const ShapeLights& shape = *emitters.shape_lights;
    const Vec3 range{encode_range_value(entry->second.first_light),
                     encode_range_value(shape.sources.size()), 0};
    const LightSource source =
        make_instance_source(shape, instance, {{}, LightKind::Instance, range, {}, {}, {i}});
    if (is_sampled(source)) sources.push_back(source);
  }
}

// `sources` is in tree order.
void store_local_lights(std::span<const LightSource> sources, SceneData& scene_data) {
  for (uint32_t i = 0; i < sources.size(); ++i) {
    const LightSource& source = sources[i];
    if (source.emitter_number != kInvalidIndex)
      scene_data.emitter_lights[source.emitter_number] = i;
    if (source.light.kind == LightKind::Instance)
      scene_data.instances[source.light.index].light = i;
    scene_data.local_lights.push_back(source.light);
  }
}

LightKind get_light_kind(const PunctualLight& punctual) {
  if (punctual.kind != PunctualLight::Kind::Spot) return LightKind::Point;
  if (punctual.projection) return LightKind::ProjectedSpot;
  return punctual.falloff == PunctualLight::Falloff::LinearAngle ? LightKind::LinearAngleSpot
                                                                 : LightKind::SquaredCosineSpot;
}

// See kLightKindMask.
LightKind pack_kind_and_range(LightKind kind, float range) {
  const float inverse_squared = range < kLargeFloat ? min(1 / square(range), kLargeFloat) : 0;
  return static_cast<LightKind>((float_as_uint(inverse_squared) & ~kLightKindMask) |
                                static_cast<uint32_t>(kind));
}

// Returns the normal of the local xy plane, which bounds a cone of up to 90 degrees.
Vec3 add_projection(const SpotProjection& projection, float outer_angle, SceneData& scene_data) {
  const Transform to_local = inverse(projection.to_world);
  scene_data.light_projections.push_back(
      {to_local, 0.5F / std::tan(outer_angle), projection.texture});
  return normalize_or(transform_transposed(to_local, {0, 0, 1}), splat(0));
}

LightSource make_punctual_source(const PunctualLight& punctual, Vec3 direction,
                                 SceneData& scene_data) {
  const LightKind kind = get_light_kind(punctual);
  Light light{punctual.position, pack_kind_and_range(kind, punctual.range),
              direction,         {},
              punctual.strength, {}};
  light.cos_inner = std::cos(punctual.inner_angle);
  light.cos_outer = std::cos(punctual.outer_angle);
  if (kind == LightKind::ProjectedSpot && punctual.projection) {
    light.b.x = uint_as_float(scene_data.light_projections.size());
    direction = add_projection(*punctual.projection, punctual.outer_angle, scene_data);
  }
  const Vec3 axis = kind != LightKind::Point && light.cos_outer >= 0 ? direction : splat(0);
  return {light, kInvalidIndex, {light.a, light.a}, axis, average(punctual.strength)};
}

// The other light types share the remaining probability in their previous ratio.
void set_environment_probability(Lights& lights, float probability) {
  const float other_probability = lights.local_probability + lights.directional_probability;
  if (lights.environment_probability == 0 || other_probability == 0) return;
  lights.local_probability *= (1 - probability) / other_probability;
  lights.directional_probability *= (1 - probability) / other_probability;
  lights.environment_probability = probability;
}

}  // namespace

// The light types get equal probabilities, since their contributions depend on occlusion.
void set_selection_probabilities(const Scene& scene, Lights& lights) {
  const float local = lights.local_count > 0 ? 1 : 0;
  const float environment = lights.environment.texture != kInvalidIndex ? 1 : 0;
  const float directional = lights.directional_count > 0 ? 1 : 0;
  const float total_weight = max(local + environment + directional, 1.0F);
  lights.local_probability = local / total_weight;
  lights.environment_probability = environment / total_weight;
  lights.directional_probability = directional / total_weight;
  if (scene.environment && scene.environment->selection_probability)
    set_environment_probability(lights, *scene.environment->selection_probability);
}

Features build_lights(const Scene& scene, const Emitters& world,
                      std::span<const Emitters* const> instance_emitters, SceneData& scene_data,
                      std::vector<LightSource>* tree_input) {
  clear_lights(scene_data);
  scene_data.emitter_lights.resize(world.sources.size(), kNoLight);
  scene_data.base_view.emitter_bounds = world.bounds;
  std::vector<LightSource> sources = select_sampled_sources(world.sources);
  add_instance_sources(instance_emitters, sources, scene_data);
  pad_bounds(scene_data.base_view.emitter_bounds);
  Features features = 0;
  for (const PunctualLight& punctual : scene.punctual_lights) {
    if (!(average(punctual.strength) > 0)) continue;
    features |= kFeaturePunctualAndEnvironmentLights;
    const Vec3 direction = normalize_or(punctual.direction, {0, -1, 0});
    if (punctual.kind == PunctualLight::Kind::Sun) {
      scene_data.directional_lights.push_back({-direction, punctual.strength});
    } else {
      sources.push_back(make_punctual_source(punctual, direction, scene_data));
    }
  }
  if (tree_input != nullptr) *tree_input = sources;
  scene_data.light_tree = build_light_tree(sources);
  store_local_lights(sources, scene_data);
  Lights& lights = scene_data.base_view.lights;
  lights.local_count = scene_data.local_lights.size();
  lights.directional_count = scene_data.directional_lights.size();
  return features | (scene_data.light_projections.empty() ? 0 : kFeatureLightProjections);
}

}  // namespace tiletrace
