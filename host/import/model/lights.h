// A model's cameras and lights.
#pragma once

#include "host/import/model/model.h"

namespace tiletrace::model {

// Requires the nodes' to_world and the scene's geometry. `rig` is the model's index in Scene::rigs,
// or kInvalidIndex.
void add_cameras_and_lights(const Model& model, uint32_t rig, Scene& scene);

}  // namespace tiletrace::model
