// Describes a scene's contents for `tiletrace info`. docs/command-line.md lists the JSON keys.
#pragma once

#include "host/render/frame_settings.h"
#include "host/scene/scene.h"
#include "host/support/json.h"

namespace tiletrace {

struct SceneCounts {
  uint64_t triangle_count = 0;  // of all instances
  uint64_t stored_triangle_count = 0;
  uint64_t sphere_count = 0;   // including those of all instances
  uint64_t capsule_count = 0;  // points and line segments, of all instances
  uint64_t emissive_material_count = 0;
};

SceneCounts count_contents(const Scene& scene);

// The counts, bounds, objects, materials, cameras and lights, in the scene file's coordinates.
// complete_names must have been applied to `scene`.
Json describe_scene(const Scene& scene);

// `origin` is Scene::origin.
Json describe_frame(const FrameSettings& frame, Vec3 origin);

}  // namespace tiletrace
