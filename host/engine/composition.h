// The models, lights and cameras that the tables of a config file add to a scene.
#pragma once

#include "host/engine/render_options.h"
#include "host/scene/models.h"

namespace tiletrace {

// A position in these structs is in the coordinates of --eye.
struct ComposedObject {
  Location location;
  uint32_t file_index = 0;   // into Composition::model_files
  ModelPlacement placement;  // an empty name is generated; `position` and `z_up` are unused
  FilePoint position{};
  std::optional<bool> z_up;  // default: --z-up
};

struct ComposedLight {
  PunctualLight light;  // for an area light, `strength` is its radiance; `position` is unused
  FilePoint position{};
  std::optional<Vec2> area_size;  // the width and height of a rectangle that faces along the light
};

struct ComposedCamera {
  Camera camera;  // with the origin of its pose at 0
  FilePoint eye{};
};

struct Composition {
  std::vector<std::filesystem::path> model_files;  // each once
  std::vector<ComposedObject> objects;
  std::vector<ComposedLight> lights;
  std::vector<ComposedCamera> cameras;
  // The values that affect samples, apart from the cameras and the contents of the files.
  std::string fingerprint;
};

// Imports and places the models, adds the lights, and replaces the scene's cameras with any of the
// composition. `scene` has +y up.
void apply_composition(Scene& scene, const Composition& composition, const RenderOptions& options,
                       const ImportOptions& import, Warnings& warnings);

// Adds a rectangle that emits light.strength as its radiance, along light.direction. It casts no
// shadow and is hidden from camera rays. Returns the index of its instance, which has no node.
uint32_t add_area_light(Scene& scene, const PunctualLight& light, Vec2 size);

}  // namespace tiletrace
