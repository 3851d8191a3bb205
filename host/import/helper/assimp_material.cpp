#include <assimp/scene.h>

#include "host/import/helper/readers.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

constexpr std::string_view kRawPrefix = "$raw.";

constexpr std::pair<aiTextureType, const char*> kTextureKeys[] = {
    {aiTextureType_DIFFUSE, "$tex.diffuse"},   {aiTextureType_SPECULAR, "$tex.specular"},
    {aiTextureType_EMISSIVE, "$tex.emissive"}, {aiTextureType_OPACITY, "$tex.opacity"},
    {aiTextureType_NORMALS, "$tex.normals"},   {aiTextureType_HEIGHT, "$tex.height"}};

// Maya's Stingray material keeps textures that these flags disable.
constexpr std::pair<const char*, const char*> kTextureFlags[] = {
    {"maya|tex_color_map", "$mat.usecolormap"},
    {"maya|tex_metallic_map", "$mat.usemetallicmap"},
    {"maya|tex_roughness_map", "$mat.useroughnessmap"},
    {"maya|tex_emissive_map", "$mat.useemissivemap"},
    {"maya|tex_normal_map", "maya|use_normal_map"}};

Wrap read_wrap(const aiMaterial& material, const char* key, unsigned type) {
  int mode = aiTextureMapMode_Wrap;
  material.Get(key, type, 0, mode);
  if (mode == aiTextureMapMode_Wrap) return Wrap::Repeat;
  return mode == aiTextureMapMode_Mirror ? Wrap::Mirror : Wrap::Clamp;
}

// The texture whose properties are `prefix` followed by "file", "uvtrafo" and "uvwsrc".
std::optional<TextureReference> read_texture(const aiMaterial& material, const std::string& prefix,
                                             unsigned type, const aiScene& scene,
                                             UvConvention convention) {
  aiString name;
  // A procedural texture has no file name.
  if (material.Get((prefix + "file").c_str(), type, 0, name) != AI_SUCCESS || name.length == 0)
    return std::nullopt;
  TextureReference texture{name.C_Str()};
  texture.embedded_image = scene.GetEmbeddedTextureAndIndex(name.C_Str()).second;
  if (texture.embedded_image != kInvalidIndex) texture.file_name.clear();
  int uv_set = 0;
  material.Get((prefix + "uvwsrc").c_str(), type, 0, uv_set);
  texture.uv_set = uv_set == 1 ? 1 : 0;
  texture.wrap_u = read_wrap(material, _AI_MATKEY_MAPPINGMODE_U_BASE, type);
  texture.wrap_v = read_wrap(material, _AI_MATKEY_MAPPINGMODE_V_BASE, type);
  aiUVTransform transform;
  material.Get((prefix + "uvtrafo").c_str(), type, 0, transform);
  texture.scale = {transform.mScaling.x, transform.mScaling.y};
  if (convention.has_reciprocal_scale) texture.scale = {1 / texture.scale.x, 1 / texture.scale.y};
  texture.rotation = transform.mRotation * convention.rotation_unit;
  texture.translation = {transform.mTranslation.x, transform.mTranslation.y};
  return texture;
}

std::optional<Vec3> read_value(const aiMaterial& material, const aiMaterialProperty& property) {
  if (property.mType == aiPTI_String) return std::nullopt;
  // assimp stores an enumerator as an untyped buffer.
  int integer = 0;
  if (property.mType == aiPTI_Buffer &&
      material.Get(property.mKey.C_Str(), 0, 0, integer) == AI_SUCCESS)
    return splat(static_cast<float>(integer));
  float numbers[4] = {};
  unsigned count = std::size(numbers);
  if (material.Get(property.mKey.C_Str(), 0, 0, numbers, &count) != AI_SUCCESS) return std::nullopt;
  return count < 3 ? splat(numbers[0]) : Vec3{numbers[0], numbers[1], numbers[2]};
}

}  // namespace

MaterialProperties convert_material(const aiMaterial& source, const aiScene& scene,
                                    UvConvention convention) {
  MaterialProperties material{source.GetName().C_Str()};
  if (material.name == AI_DEFAULT_MATERIAL_NAME || material.name == "%%%DEFAULT") return {};
  for (const auto& [type, key] : kTextureKeys) {
    if (auto texture = read_texture(source, "$tex.", type, scene, convention))
      material.textures[key] = *texture;
  }
  for (const aiMaterialProperty* property : std::span(source.mProperties, source.mNumProperties)) {
    const std::string key = property->mKey.C_Str();
    const std::string name =
        to_lowercase(key.substr(key.starts_with(kRawPrefix) ? kRawPrefix.size() : 0));
    // Every named image is listed, since no output may overwrite one.
    if (aiString file_name;
        key.ends_with("file") && property->mType == aiPTI_String &&
        source.Get(key.c_str(), property->mSemantic, property->mIndex, file_name) == AI_SUCCESS) {
      material.textures[std::string("$referenced.") + file_name.C_Str()] = {file_name.C_Str()};
    }
    if (key.ends_with("|file")) {
      const std::string prefix = key.substr(0, key.rfind('|') + 1);
      if (auto texture = read_texture(source, prefix, property->mSemantic, scene, convention))
        material.textures[name.substr(0, name.rfind('|'))] = *texture;
    } else if (property->mSemantic == aiTextureType_NONE) {
      if (const std::optional<Vec3> value = read_value(source, *property))
        material.values[name] = *value;
    }
  }
  for (const auto& [texture_key, flag_key] : kTextureFlags) {
    const auto flag = material.values.find(flag_key);
    if (flag != material.values.end() && flag->second.x == 0) material.textures.erase(texture_key);
  }
  return material;
}

}  // namespace tiletrace::model
