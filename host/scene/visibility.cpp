#include "host/scene/visibility.h"

#include <algorithm>

namespace tiletrace {
namespace {

// Below one step of an 8-bit image.
constexpr float kMinOpacity = 1.0F / 512;

// `scale` is the value of the texture or of the vertex alpha.
bool is_visible_with_scale(const Material& material, float scale) {
  const bool is_cutout = material.alpha_mode == AlphaMode::Cutout;
  return material.opacity.value * scale >= (is_cutout ? material.alpha_cutoff : kMinOpacity);
}

bool is_always_visible(const Material& material) {
  return material.alpha_mode == AlphaMode::Opaque ||
         (material.alpha_mode == AlphaMode::NullScattering &&
          max_component(material.emission.value + material.absorption) > 0);
}

bool has_visible_texel(const Scene& scene, const Material& material) {
  if (material.opacity.texture == kInvalidIndex) return true;
  const Texture& texture = scene.textures[material.opacity.texture];
  if (texture.image == kInvalidIndex || texture.invert) return true;
  const Bitmap& image = *scene.images[texture.image];
  const size_t texel_count = size_t{image.width} * image.height;
  // An atlas has transparent margins, so a large prime stride finds a visible texel sooner.
  constexpr size_t kStride = 2'147'483'647;
  for (size_t i = 0; i < texel_count; ++i) {
    const Vec4 texel = image.get_texel(i * kStride % texel_count);
    const float value = texture.channel == Channel::Alpha ? texel.w : max_component(xyz(texel));
    if (is_visible_with_scale(material, value)) return true;
  }
  return false;
}

bool is_material_visible(const Scene& scene, const Material& material) {
  if (material.is_hidden_from_camera) return false;
  return is_always_visible(material) ||
         (is_visible_with_scale(material, 1) && has_visible_texel(scene, material));
}

}  // namespace

bool is_visible(const Scene& scene, const Mesh& mesh) {
  const Material& material = scene.materials[mesh.material];
  if (!is_material_visible(scene, material)) return false;
  if (is_always_visible(material) || !material.vertex_colors || mesh.colors.empty()) return true;
  return std::ranges::any_of(
      mesh.colors, [&material](Vec4 color) { return is_visible_with_scale(material, color.w); });
}

bool is_visible(const Scene& scene, const Sphere& sphere) {
  return is_material_visible(scene, scene.materials[sphere.material]);
}

}  // namespace tiletrace
