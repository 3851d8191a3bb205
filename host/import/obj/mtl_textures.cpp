#include "host/import/obj/mtl.h"

#include <algorithm>

namespace tiletrace::obj {
namespace {

using Values = tinyobj::material_t;

struct TextureSlot {
  std::string_view keyword;
  std::string Values::*name;
  tinyobj::texture_option_t Values::*options;
  bool is_color = false;
};

constexpr TextureSlot kTextureSlots[] = {
    {"map_Kd", &Values::diffuse_texname, &Values::diffuse_texopt, true},
    {"map_Ks", &Values::specular_texname, &Values::specular_texopt, true},
    {"map_Ke", &Values::emissive_texname, &Values::emissive_texopt, true},
    {"map_Ps", &Values::sheen_texname, &Values::sheen_texopt},
    {"map_Ns", &Values::specular_highlight_texname, &Values::specular_highlight_texopt},
    {"map_Pr", &Values::roughness_texname, &Values::roughness_texopt},
    {"map_Pm", &Values::metallic_texname, &Values::metallic_texopt},
    {"refl", &Values::reflection_texname, &Values::reflection_texopt},
    {"map_d", &Values::alpha_texname, &Values::alpha_texopt},
    {"bump", &Values::bump_texname, &Values::bump_texopt},
    {"norm", &Values::normal_texname, &Values::normal_texopt},
};

Channel select_channel(const TextureSlot& slot, char imfchan, const Bitmap& image) {
  if (imfchan == 'r') return Channel::Red;
  if (imfchan == 'g') return Channel::Green;
  if (imfchan == 'b') return Channel::Blue;
  const bool is_matte = slot.keyword == "map_d" && imfchan == 'm' && image.has_alpha;
  return is_matte ? Channel::Alpha : Channel::Luminance;
}

}  // namespace

MtlTextures::MtlTextures(const std::vector<MtlMaterial>& materials,
                         const std::filesystem::path& model, Scene& scene, FileResolver& resolver,
                         Warnings& warnings)
    : scene_(scene), images_(warnings) {
  for (const MtlMaterial& material : materials) {
    for (const TextureSlot& slot : kTextureSlots) {
      // Except in Blender's files, refl is a reflection map, which path tracing replaces.
      if (!material.contains(slot.keyword) || (slot.keyword == "refl" && !material.is_from_blender))
        continue;
      const FileReference reference = material.make_reference(
          material.values.*slot.name, material.lines.at(slot.keyword), model);
      image_indices_[{&material, slot.keyword}] = images_.add_file(resolver, reference);
    }
  }
  images_.load_images(scene);
}

uint32_t MtlTextures::add_texture(const MtlMaterial& material, std::string_view keyword) {
  const auto found = image_indices_.find({&material, keyword});
  if (found == image_indices_.end() || !images_.is_loaded(found->second)) return kInvalidIndex;
  const TextureSlot& slot = *std::ranges::find(kTextureSlots, keyword, &TextureSlot::keyword);
  const tinyobj::texture_option_t& options = material.values.*slot.options;
  const Bitmap& image = *scene_.images[found->second];
  // Exporters reuse the map_Kd image as map_d for its alpha, even if it has no alpha channel.
  const auto color = image_indices_.find({&material, "map_Kd"});
  const bool is_color_image = color != image_indices_.end() && color->second == found->second;
  if (keyword == "map_d" && !image.has_alpha && is_color_image) return kInvalidIndex;

  Texture& texture = scene_.textures.emplace_back();
  texture.image = found->second;
  texture.wrap_u = texture.wrap_v = options.clamp ? Wrap::Clamp : Wrap::Repeat;
  texture.srgb = slot.is_color && options.colorspace != "linear";
  texture.channel = select_channel(slot, options.imfchan, image);
  // map_Ns stores glossiness, except in Blender's files, and is used as roughness.
  texture.invert = keyword == "map_Ns" && !material.is_from_blender;
  // -s and -o act on the file's v, which increases upward.
  texture.u_axis = {options.scale[0], 0};
  texture.v_axis = {0, options.scale[1]};
  texture.offset = {options.origin_offset[0], 1 - options.scale[1] - options.origin_offset[1]};
  images_.map_to_atlas(texture);
  return scene_.textures.size() - 1;
}

bool MtlTextures::is_normal_map(uint32_t texture) const {
  return tiletrace::is_normal_map(*scene_.images[scene_.textures[texture].image]);
}

}  // namespace tiletrace::obj
