#include "host/engine/composition.h"

#include <algorithm>

#include "host/scene/names.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

std::vector<Model> load_models(Scene& scene, std::span<const std::filesystem::path> files,
                               const ImportOptions& import, Warnings& warnings) {
  std::vector<Scene> imported(files.size());
  run_in_parallel(files.size(),
                  [&](size_t i) { imported[i] = import_scene(files[i], import, warnings); });
  std::vector<Model> models;
  models.reserve(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    std::ranges::copy(imported[i].variant_names, std::back_inserter(scene.variant_names));
    models.push_back(store_model(scene, std::move(imported[i]), files[i].stem()));
  }
  return models;
}

// Explicit names are reserved first, so that no generated name takes one.
std::vector<std::string> choose_object_names(const Scene& scene, const Composition& composition) {
  UniqueNames unique_names;
  for (const Node& node : scene.nodes) unique_names.try_add_name(node.name);
  std::vector<std::string> names;
  for (const ComposedObject& object : composition.objects) {
    const std::string& name = names.emplace_back(escape_text(object.placement.name));
    if (!name.empty() && !unique_names.try_add_name(name)) {
      throw Error(object.location,
                  "name: the scene already has an object named " + quote_excerpt(name));
    }
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const std::filesystem::path& file = composition.model_files[composition.objects[i].file_index];
    if (names[i].empty()) names[i] = unique_names.add_name(file.stem().native());
  }
  return names;
}

void add_objects(Scene& scene, const Composition& composition, std::span<const Model> models,
                 bool is_z_up) {
  const std::vector<std::string> names = choose_object_names(scene, composition);
  for (size_t i = 0; i < names.size(); ++i) {
    const ComposedObject& object = composition.objects[i];
    ModelPlacement placement = object.placement;
    placement.name = names[i];
    placement.z_up = object.z_up.value_or(is_z_up);
    placement.position = convert_to_scene_space(object.position, scene.origin);
    try {
      add_model(scene, models[object.file_index], placement);
    } catch (const Error& error) {
      throw Error(object.location, error.what());
    }
  }
}

void add_light(Scene& scene, const ComposedLight& source) {
  PunctualLight light = source.light;
  light.position = convert_to_scene_space(source.position, scene.origin);
  scene.settings.default_lighting = false;
  if (!source.area_size) return scene.punctual_lights.push_back(light);
  Instance& instance = scene.instances[add_area_light(scene, light, *source.area_size)];
  instance.node = add_node(scene, {make_fallback_name("light"), kInvalidIndex, instance.to_world});
  scene.material_names.resize(scene.materials.size());
  scene.material_names.back() = make_fallback_name("light");
}

}  // namespace

uint32_t add_area_light(Scene& scene, const PunctualLight& light, Vec2 size) {
  // The rectangle faces along -z, like a camera, and its width is horizontal.
  const Vec3 up = fabsf(light.direction.y) > 0.99999F ? Vec3{0, 0, -1} : Vec3{0, 1, 0};
  Transform to_world = look_at(splat(0), light.direction, up);
  to_world.origin = light.position;
  const auto [x, y] = size * 0.5F;
  scene.shapes.push_back({{Mesh{.positions = {{-x, -y, 0}, {-x, y, 0}, {x, y, 0}, {x, -y, 0}},
                                .triangles = {{0, 1, 2}, {0, 2, 3}},
                                .material = static_cast<uint32_t>(scene.materials.size())}}});
  scene.materials.push_back({.alpha_mode = AlphaMode::NullScattering,
                             .culls_back_faces = true,
                             .is_hidden_from_camera = true,
                             .emission = {light.strength},
                             .opacity = {0}});
  scene.instances.push_back({static_cast<uint32_t>(scene.shapes.size() - 1), to_world});
  return scene.instances.size() - 1;
}

void apply_composition(Scene& scene, const Composition& composition, const RenderOptions& options,
                       const ImportOptions& import, Warnings& warnings) {
  add_objects(scene, composition, load_models(scene, composition.model_files, import, warnings),
              options.z_up);
  for (const ComposedLight& light : composition.lights) add_light(scene, light);
  complete_names(scene);
  if (!composition.cameras.empty()) scene.cameras.clear();
  for (const auto& [camera, eye] : composition.cameras) {
    scene.cameras.emplace_back(camera).to_world.origin = convert_to_scene_space(eye, scene.origin);
  }
}

}  // namespace tiletrace
