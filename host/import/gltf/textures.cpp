#include "host/import/gltf/textures.h"

#include <algorithm>

#include "host/import/gltf/uri.h"

namespace tiletrace::gltf {
namespace {

// OpenGL's constants.
constexpr uint64_t kNearest = 9728;
constexpr uint64_t kClampToEdge = 33071;
constexpr uint64_t kMirroredRepeat = 33648;

constexpr std::string_view kTransformExtension = "KHR_texture_transform";

Wrap read_wrap(const Json& mode) {
  if (mode.get_integer(0) == kClampToEdge) return Wrap::Clamp;
  return mode.get_integer(0) == kMirroredRepeat ? Wrap::Mirror : Wrap::Repeat;
}

// minFilter is ignored, because the samples of a pixel average the texels.
void apply_sampler(const Json& sampler, Texture& texture) {
  texture.wrap_u = read_wrap(sampler["wrapS"]);
  texture.wrap_v = read_wrap(sampler["wrapT"]);
  texture.nearest = sampler["magFilter"].get_integer(0) == kNearest;
}

void apply_transform(const Json& transform, Texture& texture) {
  const Vec2 scale = transform["scale"].get_vec2({1, 1});
  const float angle = transform["rotation"].get_float(0);
  // The rotation is counterclockwise in the image, whose v axis points down.
  texture.u_axis = Vec2{cosf(angle), -sinf(angle)} * scale.x;
  texture.v_axis = Vec2{sinf(angle), cosf(angle)} * scale.y;
  texture.offset = transform["offset"].get_vec2({0, 0});
}

}  // namespace

uint32_t TextureSet::add_image(const Json& texture) {
  const Json webp = texture.get_extension("EXT_texture_webp")["source"];
  const Json avif = texture.get_extension("EXT_texture_avif")["source"];
  const Json extension_source = webp ? webp : avif;
  const Json source = extension_source ? extension_source : texture["source"];
  if (!source) {
    document_.add_warning("a texture has no source image in a supported format");
    return kInvalidIndex;
  }
  const uint32_t index = source.get_index_into(document_["images"]);
  const Json image = document_["images"].get_element(index);
  const Location location{
      fmt::format("{} (image {})", document_.get_location().file.string(), index)};
  if (image["bufferView"])
    return images_.add_encoded_image(document_.get_buffer_view(image["bufferView"]), location);
  if (is_data_uri(image["uri"])) {
    if (!data_uri_bytes_.contains(index)) data_uri_bytes_[index] = decode_data_uri(image["uri"]);
    return images_.add_encoded_image(data_uri_bytes_[index], location);
  }
  return images_.add_file(document_.get_resolver(), make_file_reference(image["uri"], document_));
}

uint8_t TextureSet::assign_uv_slot(const Json& info, std::vector<uint64_t>& uv_sets) {
  const uint64_t set = info.get_extension(kTransformExtension)["texCoord"].get_integer(
      info["texCoord"].get_integer(0));
  const size_t slot = std::ranges::find(uv_sets, set) - uv_sets.begin();
  if (slot == Mesh().uvs.size()) {
    document_.add_warning("a material uses more than two UV sets; the excess use the first");
    return 0;
  }
  if (slot == uv_sets.size()) uv_sets.push_back(set);
  return slot;
}

uint32_t TextureSet::add(const Json& info, Texture settings, std::vector<uint64_t>& uv_sets) {
  if (!info) return kInvalidIndex;
  settings.image = kInvalidIndex;
  document_.read_optional("the texture is ignored", [&] {
    const Json texture = info["index"].dereference(document_["textures"]);
    const uint32_t image = add_image(texture);
    if (image == kInvalidIndex) return;
    document_.read_optional("the default sampler is used", [&] {
      if (texture["sampler"])
        apply_sampler(texture["sampler"].dereference(document_["samplers"]), settings);
    });
    apply_transform(info.get_extension(kTransformExtension), settings);
    settings.uv_set = assign_uv_slot(info, uv_sets);
    settings.image = image;
  });
  if (settings.image == kInvalidIndex) return kInvalidIndex;
  auto& candidates = by_image_and_offset_[{settings.image, settings.offset.x, settings.offset.y}];
  for (const uint32_t index : candidates) {
    if (textures_[index] == settings) return index;
  }
  textures_.push_back(settings);
  return candidates.emplace_back(textures_.size() - 1);
}

void TextureSet::load(Scene& scene) {
  scene.textures = std::move(textures_);
  images_.load_images(scene);
}

}  // namespace tiletrace::gltf
