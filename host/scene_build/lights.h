// Collects the area and punctual lights, and prepares them for sampling.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/device/scene_data.h"
#include "host/scene_build/shape_lights.h"

namespace tiletrace {

// The emissive primitives of one primitive group.
struct Emitters {
  std::vector<LightSource> sources;  // indexed by emitter number
  Box bounds;
  // Derived from `sources` when build_lights first sees an instance of the group.
  mutable std::unique_ptr<const ShapeLights> shape_lights;
};

// True for unlit materials too.
bool is_emissive(const Material& material);

// Stores an emitter number in the light tag of each primitive with an emissive material. The other
// tags must be kNoLight. Needs the materials, textures and UVs, and runs before the BVH is built.
Emitters find_emitters(std::span<Primitive> group, const SceneData& scene_data);

// Gives the result of a new find_emitters, after the emission of emissive materials has changed.
void update_emitters(Emitters& emitters, const SceneData& scene_data);

// Replaces the light arrays, base_view.lights (except its environment and probabilities),
// base_view.emitter_bounds and the light fields of the instances. instance_emitters[i] belongs to
// scene_data.instances[i], and instances of one shape share it. Returns the lights' features.
// `tree_input`, if not null, receives the sources of the light tree in their initial order.
Features build_lights(const Scene& scene, const Emitters& world,
                      std::span<const Emitters* const> instance_emitters, SceneData& scene_data,
                      std::vector<LightSource>* tree_input = nullptr);

// Derives the probabilities of the light types, after the lights or the environment have changed.
void set_selection_probabilities(const Scene& scene, Lights& lights);

}  // namespace tiletrace
