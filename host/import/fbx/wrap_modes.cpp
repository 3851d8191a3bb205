#include "host/import/fbx/wrap_modes.h"

#include <map>

#include "host/support/text.h"

namespace tiletrace::fbx {
namespace {

// assimp lists the texture of each of these properties under a second key.
constexpr std::pair<std::string_view, const char*> kAssimpKeys[] = {
    {"DiffuseColor", "$tex.diffuse"},
    {"SpecularColor", "$tex.specular"},
    {"EmissiveColor", "$tex.emissive"},
    {"TransparentColor", "$tex.opacity"},
    {"TransparencyFactor", "$tex.opacity"},
    {"NormalMap", "$tex.normals"},
    {"Bump", "$tex.height"}};

void set_wrap_mode(const Object& texture, const std::string& key,
                   model::MaterialProperties& material) {
  constexpr Wrap kModes[] = {Wrap::Repeat, Wrap::Clamp};
  const auto found = material.textures.find(key);
  if (found == material.textures.end()) return;
  found->second.wrap_u = kModes[texture.properties.get_choice("WrapModeU", std::size(kModes))];
  found->second.wrap_v = kModes[texture.properties.get_choice("WrapModeV", std::size(kModes))];
}

}  // namespace

void set_wrap_modes(const Document& document, model::Model& model) {
  std::map<std::string_view, const Object*> objects;  // null for a shared name
  for (const Object* object : document.find_objects("Material")) {
    const auto [entry, is_new] = objects.try_emplace(object->name, object);
    if (!is_new) entry->second = nullptr;
  }
  for (model::MaterialProperties& material : model.materials) {
    const Object* object = objects[material.name];
    if (object == nullptr) continue;
    for (const auto& [source, property] : object->inputs) {
      if (source->type != "Texture") continue;
      set_wrap_mode(*source, to_lowercase(property), material);
      for (const auto& [name, key] : kAssimpKeys) {
        if (name == property) set_wrap_mode(*source, key, material);
      }
    }
  }
}

}  // namespace tiletrace::fbx
