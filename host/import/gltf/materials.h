// Converts the glTF materials that primitives reference to scene materials.
#pragma once

#include "host/import/gltf/primitive.h"
#include "host/import/gltf/textures.h"

namespace tiletrace::gltf {

class MaterialSet {
 public:
  // `variant` is as from find_variant.
  MaterialSet(const Document& document, uint32_t variant, bool keeps_uvs)
      : document_(document), variant_(variant), textures_(document), keeps_uvs_(keeps_uvs) {}

  // The returned reference is valid for the lifetime of the set.
  const MaterialBinding& add(const Json& primitive);

  // Fills the scene's materials, material names, textures and images.
  void load(Scene& scene);

 private:
  const Document& document_;
  uint32_t variant_;
  TextureSet textures_;
  bool keeps_uvs_;  // as in ImportOptions
  std::vector<Material> materials_;
  std::vector<std::string> material_names_;
  // Keyed by the glTF material index and whether the primitive has vertex colors.
  std::map<std::pair<uint32_t, bool>, MaterialBinding> bindings_;
};

}  // namespace tiletrace::gltf
