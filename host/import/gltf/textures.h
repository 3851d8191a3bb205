// Converts glTF texture references to scene textures, and loads only the images that they use.
#pragma once

#include "host/import/gltf/document.h"
#include "host/import/image_set.h"

namespace tiletrace::gltf {

class TextureSet {
 public:
  explicit TextureSet(const Document& document)
      : document_(document), images_(document.get_warnings()) {}

  // Adds the texture of a textureInfo object, with the channel and color space of `settings`, and
  // adds its TEXCOORD set to the material's `uv_sets`. Returns kInvalidIndex if there is no image.
  uint32_t add(const Json& info, Texture settings, std::vector<uint64_t>& uv_sets);

  // Fills the scene's textures and images. scene.materials must already be filled.
  void load(Scene& scene);

 private:
  uint32_t add_image(const Json& texture);
  uint8_t assign_uv_slot(const Json& info, std::vector<uint64_t>& uv_sets);

  const Document& document_;
  ImageSet images_;
  std::map<uint32_t, std::string> data_uri_bytes_;  // by glTF image index
  std::vector<Texture> textures_;
  std::map<std::tuple<uint32_t, float, float>, std::vector<uint32_t>> by_image_and_offset_;
};

}  // namespace tiletrace::gltf
