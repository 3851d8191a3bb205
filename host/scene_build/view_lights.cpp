// Builds a light tree for each view, from the same input as that of a scene with its transforms.
#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene_build/view_instances.h"

namespace tiletrace {
namespace {

// For all views together, at 132 bytes each.
constexpr size_t kMaxViewLightCount = size_t{1} << 21;

// Replaces each emitter number by the source's index in the scene's own `local_lights`, which is
// what a hit finds. A punctual light cannot be hit, and keeps kInvalidIndex.
void store_scene_leaves(std::span<LightSource> sources, const SceneData& scene_data) {
  for (LightSource& source : sources) {
    if (source.light.kind == LightKind::Instance) {
      source.emitter_number = scene_data.instances[source.light.index].light;
    } else if (source.emitter_number != kInvalidIndex) {
      source.emitter_number = scene_data.emitter_lights[source.emitter_number];
    }
  }
}

// For each moved instance, its index in `sources`, or kInvalidIndex if it is not sampled.
std::vector<uint32_t> find_moved_sources(const ViewInstances& views,
                                         std::span<const LightSource> sources) {
  std::vector<uint32_t> indices(views.moved.size(), kInvalidIndex);
  for (uint32_t i = 0; i < sources.size(); ++i) {
    const Light& light = sources[i].light;
    if (light.kind != LightKind::Instance) continue;
    const auto found =
        std::ranges::lower_bound(views.moved, light.index, {}, &MovedInstance::index);
    if (found != views.moved.end() && found->index == light.index)
      indices[found - views.moved.begin()] = i;
  }
  return indices;
}

// Gives the sources of the moved instances the transforms of `view`. Returns false if that changes
// which instances are sampled.
bool move_sources(const ViewInstances& views, uint32_t view,
                  std::span<const uint32_t> source_indices, std::span<LightSource> sources,
                  SceneData& scene_data) {
  Box& bounds = scene_data.base_view.emitter_bounds;
  for (size_t i = 0; i < views.moved.size(); ++i) {
    const Emitters& emitters = *views.moved[i].emitters;
    if (emitters.sources.empty()) continue;
    const uint32_t copy_index = views.get_copy_index(view, i);
    const DeviceInstance& instance = scene_data.instances[copy_index];
    bounds = merge(bounds, transform_box(instance.to_world, emitters.bounds));
    LightSource moved = make_instance_source(*emitters.shape_lights, instance, {});
    const bool was_sampled = source_indices[i] != kInvalidIndex;
    if (is_sampled(moved) != was_sampled) return false;
    if (!was_sampled) continue;
    LightSource& source = sources[source_indices[i]];
    moved.light = source.light;
    moved.light.index = copy_index;
    moved.emitter_number = source.emitter_number;
    source = moved;
  }
  return true;
}

// Reorders `sources`. Every view has one entry for each of them in all three arrays.
void store_view_lights(std::span<LightSource> sources, uint32_t first_light,
                       SceneData& scene_data) {
  std::ranges::copy(build_light_tree(sources), scene_data.light_tree.data() + first_light);
  for (uint32_t i = 0; i < sources.size(); ++i) {
    scene_data.local_lights[first_light + i] = sources[i].light;
    if (const uint32_t scene_leaf = sources[i].emitter_number; scene_leaf != kInvalidIndex)
      scene_data.view_leaves[first_light + scene_leaf] = i;
  }
}

}  // namespace

bool add_view_lights(const ViewInstances& views, std::vector<LightSource> sources,
                     std::span<ViewOffsets> offsets, SceneData& scene_data) {
  const size_t total_light_count = (size_t{views.view_count} + 1) * sources.size();
  if (total_light_count > kMaxViewLightCount) return false;
  store_scene_leaves(sources, scene_data);
  const std::vector<uint32_t> source_indices = find_moved_sources(views, sources);
  scene_data.local_lights.resize(total_light_count);
  scene_data.light_tree.resize(total_light_count);
  scene_data.view_leaves.resize(total_light_count);
  for (uint32_t i = 0; i < sources.size(); ++i) scene_data.view_leaves[i] = i;

  std::vector<LightSource> ordered;
  for (uint32_t view = 0; view < views.view_count; ++view) {
    if (!move_sources(views, view, source_indices, sources, scene_data)) return false;
    offsets[view].first_light = (view + 1) * sources.size();
    ordered = sources;
    store_view_lights(ordered, offsets[view].first_light, scene_data);
  }
  pad_bounds(scene_data.base_view.emitter_bounds);
  return true;
}

}  // namespace tiletrace
