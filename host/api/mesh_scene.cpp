#include "host/api/mesh_scene.h"

#include <fmt/core.h>

#include "host/api/conversions.h"
#include "host/scene/names.h"
#include "host/support/error.h"

namespace tiletrace {

Scene make_mesh_scene(std::span<const TriangleMesh> meshes) {
  Scene scene;
  for (uint32_t i = 0; i < meshes.size(); ++i) {
    try {
      scene.materials.push_back(convert_material(meshes[i].material));
      scene.shapes.emplace_back().meshes.push_back(convert_mesh(meshes[i], i));
    } catch (const Error& error) {
      throw Error(fmt::format("mesh {}: {}", i, error.what()));
    }
    scene.instances.push_back({i});
  }
  complete_names(scene);
  return scene;
}

}  // namespace tiletrace
