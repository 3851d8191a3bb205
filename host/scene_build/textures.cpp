// Binds the textures to their images.
#include "host/scene_build/build_stages.h"
#include "host/support/parallel.h"
#include "renderer/textures/lookup.h"

namespace tiletrace {

bool needs_srgb_decoding(const Bitmap& image) { return !image.is_linear && !image.floats.empty(); }

Bitmap decode_srgb_floats(Bitmap image) {
  for_each_index(image.floats.size(), 4096, [&image](size_t i) {
    const Vec4 t = image.floats[i];
    image.floats[i] = {srgb_to_linear(t.x), srgb_to_linear(t.y), srgb_to_linear(t.z), t.w};
  });
  image.is_linear = true;
  return image;
}

void add_texture(Texture texture, std::shared_ptr<const Bitmap> image, SceneData& scene_data) {
  BoundTexture& bound = scene_data.textures.emplace_back(BoundTexture{texture});
  if (image) {
    bound.texture.srgb = texture.srgb && !image->is_linear;
    bound.floats = !image->floats.empty();
    bound.width = image->width;
    bound.height = image->height;
    bound.texels =
        bound.floats ? static_cast<const void*>(image->floats.data()) : image->bytes.data();
  }
  scene_data.images.push_back(std::move(image));
}

Features build_textures(const Scene& scene, DecodedImages& decoded_images, SceneData& scene_data) {
  scene_data.textures.clear();
  scene_data.images.clear();
  Features features = scene.textures.empty() ? 0 : kFeatureTextures;
  for (const Texture& texture : scene.textures) {
    auto image = texture.image == kInvalidIndex ? nullptr : scene.images[texture.image];
    if (image && texture.srgb && needs_srgb_decoding(*image)) {
      image = decoded_images.get_value(
          image, [&image] { return std::make_shared<const Bitmap>(decode_srgb_floats(*image)); });
    }
    add_texture(texture, std::move(image), scene_data);
    if (texture.uv_set != 0) features |= kFeatureVertexAttributes;
  }
  decoded_images.remove_expired();
  return features;
}

}  // namespace tiletrace
