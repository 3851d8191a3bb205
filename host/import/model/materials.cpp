#include "host/import/model/materials.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "host/support/text.h"

namespace tiletrace::model {
namespace {

// The height of white over black in a bump map, in texture widths, as for MTL files.
constexpr float kBumpHeight = 0.005F;

// A gray color beside vertex colors is an exporter's default, and only a chromatic one is a tint.
bool is_gray(Vec3 color) { return min_component(color) >= 0.98F * max_component(color); }

}  // namespace

void MaterialSet::assign_material(uint32_t index, Mesh& mesh) {
  const auto [entry, is_new] =
      indices_.try_emplace({index, !mesh.colors.empty()}, scene_.materials.size());
  if (is_new) {
    Material material = convert_material(model_.materials[index]);
    material.vertex_colors = !mesh.colors.empty() && material.color.texture == kInvalidIndex;
    if (material.vertex_colors && is_gray(material.color.value)) material.color.value = splat(1);
    scene_.materials.push_back(material);
    scene_.material_names.push_back(model_.materials[index].name);
  }
  mesh.material = entry->second;
  if (!scene_.materials[mesh.material].vertex_colors) mesh.colors = {};
}

Material MaterialSet::convert_material(const MaterialProperties& properties) {
  Material material = read_shading_model(properties, model_.is_from_blender(),
                                         [this](const TextureReference& texture, TextureKind kind) {
                                           return add_texture(texture, kind);
                                         });
  // Exporters disagree on whether 0 means opaque or transparent.
  if (material.opacity.value == 0) {
    warnings_.add({path_}, "an opacity of 0 makes " + quote_excerpt(properties.name) +
                               " invisible; using an opacity of 1");
    material.opacity.value = 1;
  }
  return material;
}

uint32_t MaterialSet::add_texture(const TextureReference& reference, TextureKind kind) {
  Texture texture{.wrap_u = reference.wrap_u,
                  .wrap_v = reference.wrap_v,
                  .srgb = kind == TextureKind::Color,
                  .invert = kind == TextureKind::InvertedData};
  if (reference.embedded_image != kInvalidIndex) {
    const Location location{fmt::format("{} (image {})", path_.string(), reference.embedded_image)};
    texture.image = images_.add_encoded_image(model_.images[reference.embedded_image], location);
  } else if (!reference.file_name.empty()) {
    texture.image = images_.add_file(resolver_, {reference.file_name, {path_}});
  }
  if (texture.image == kInvalidIndex) return kInvalidIndex;
  texture.uv_set = reference.uv_set;
  // The transform acts on the file's v, which is 1 minus the scene's.
  const Vec2 scale = reference.scale;
  const float cosine = std::cos(reference.rotation);
  const float sine = std::sin(reference.rotation);
  const Vec2 offset{reference.translation.x - sine * scale.y,
                    1 - reference.translation.y - cosine * scale.y};
  if (std::isfinite(scale.x + offset.x + offset.y) && scale.x != 0 && scale.y != 0) {
    texture.u_axis = {cosine * scale.x, -sine * scale.x};
    texture.v_axis = {sine * scale.y, cosine * scale.y};
    texture.offset = offset;
  }
  scene_.textures.push_back(texture);
  return scene_.textures.size() - 1;
}

void MaterialSet::interpret_textures(Material& material) {
  const auto find_image = [this](uint32_t texture) -> const Bitmap* {
    if (texture == kInvalidIndex || !images_.is_loaded(scene_.textures[texture].image))
      return nullptr;
    return scene_.images[scene_.textures[texture].image].get();
  };
  // Without its texture, an emitter would emit over its entire surface.
  if (material.emission.texture != kInvalidIndex &&
      find_image(material.emission.texture) == nullptr)
    material.emission = {};
  // Exporters reuse the color image for its alpha, even if it has no alpha channel.
  const Bitmap* opacity = find_image(material.opacity.texture);
  if (opacity != nullptr && opacity->has_alpha) {
    scene_.textures[material.opacity.texture].channel = Channel::Alpha;
  } else if (opacity == nullptr || opacity == find_image(material.color.texture)) {
    material.opacity.texture = kInvalidIndex;
  }
  if (material.opacity.value < 1 || material.opacity.texture != kInvalidIndex)
    material.alpha_mode = AlphaMode::Blend;
  // Several formats have one input for normal maps and height maps.
  const Bitmap* bump = find_image(material.bump_map.texture);
  if (bump != nullptr && is_normal_map(*bump)) {
    if (material.normal_map.texture == kInvalidIndex) material.normal_map = material.bump_map;
    bump = nullptr;
  }
  material.bump_map.value *= kBumpHeight;
  if (bump == nullptr) material.bump_map = {1};
}

void MaterialSet::load_textures() {
  images_.load_images(scene_);
  for (Material& material : scene_.materials) interpret_textures(material);
  // No output may overwrite an image that the file names, whether or not it is used.
  std::set<std::string_view> file_names;
  for (const MaterialProperties& properties : model_.materials) {
    for (const auto& [key, texture] : properties.textures) {
      if (!texture.file_name.empty() && file_names.insert(texture.file_name).second)
        resolver_.find_file({texture.file_name, {path_}});
    }
  }
}

}  // namespace tiletrace::model
