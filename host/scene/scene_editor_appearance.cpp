// SceneEditor's edits of materials, textures and lights.
#include <fmt/core.h>

#include "host/scene/scene_editor.h"
#include "host/support/error.h"
#include "host/support/text.h"

namespace tiletrace {

uint32_t SceneEditor::set_material(const std::string& name, const Material& material) {
  if (name.empty()) throw UsageError("the name is empty");
  const auto [entry, is_new] = material_indices_.try_emplace(name, scene_.materials.size());
  if (is_new) {
    scene_.material_names.push_back(name);
    scene_.materials.emplace_back();
  }
  scene_.materials[entry->second] = material;
  changes_.materials = true;
  return entry->second;
}

ColorInput& SceneEditor::get_base_color(uint32_t material) {
  Material& edited = scene_.materials[material];
  if (edited.first != kInvalidIndex) {
    throw UsageError(fmt::format("material {} has no color of its own; it mixes {} and {}",
                                 quote_excerpt(scene_.material_names[material]),
                                 quote_excerpt(scene_.material_names[edited.first]),
                                 quote_excerpt(scene_.material_names[edited.second])));
  }
  changes_.materials = true;
  return edited.kind == MaterialKind::Conductor ? edited.specular_color : edited.color;
}

void SceneEditor::set_base_color(uint32_t material, Vec3 color) {
  get_base_color(material).value = color;
}

void SceneEditor::set_color_texture(uint32_t material, Bitmap image) {
  uint32_t& texture = get_base_color(material).texture;
  texture = image.width == 0 ? kInvalidIndex
                             : store_texture(material, "base_color", texture, std::move(image));
}

uint32_t SceneEditor::store_texture(uint32_t material, std::string_view input, uint32_t replaced,
                                    Bitmap image) {
  const auto [entry, is_new] =
      textures_.try_emplace({material, std::string(input)}, scene_.textures.size());
  if (is_new) {
    Texture mapping = replaced == kInvalidIndex ? Texture{} : scene_.textures[replaced];
    mapping.image = scene_.images.size();
    mapping.channel = Channel::Red;
    mapping.invert = false;
    scene_.textures.push_back(mapping);
    scene_.images.emplace_back();
  }
  Texture& texture = scene_.textures[entry->second];
  texture.srgb = !image.is_linear;
  scene_.images[texture.image] = std::make_shared<Bitmap>(std::move(image));
  changes_.textures = true;
  return entry->second;
}

void SceneEditor::set_punctual_lights(std::vector<PunctualLight> lights) {
  scene_.punctual_lights = std::move(lights);
  changes_.punctual_lights = true;
}

void SceneEditor::set_environment(Vec3 color, std::shared_ptr<const Bitmap> image) {
  Environment environment{color};
  if (scene_.environment && !scene_.environment->is_scaled)
    environment.to_world = scene_.environment->to_world;
  if (image) {
    if (environment_image_ == kInvalidIndex) {
      environment_image_ = scene_.images.size();
      scene_.images.emplace_back();
    }
    environment.image = environment_image_;
    scene_.images[environment_image_] = std::move(image);
  }
  scene_.environment = environment;
  changes_.environment = true;
}

void SceneEditor::set_environment_transform(const Transform& to_world) {
  if (!scene_.environment) scene_.environment = Environment{splat(0)};
  scene_.environment->to_world = to_world;
  changes_.environment = true;
}

void SceneEditor::remove_environment() {
  scene_.environment.reset();
  changes_.environment = true;
}

}  // namespace tiletrace
