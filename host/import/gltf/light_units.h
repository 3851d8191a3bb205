// Converts glTF's candela, lux and nits to the renderer's units. docs/gltf.md explains the rules.
#pragma once

#include <string_view>

#include "host/scene/scene.h"

namespace tiletrace::gltf {

// Scales the punctual lights and emissive materials. `generator` is the file's asset.generator.
void convert_light_units(Scene& scene, std::string_view generator);

// The last step of convert_light_units: dims lights that would overexpose the model.
void normalize_exposure(Scene& scene);

}  // namespace tiletrace::gltf
