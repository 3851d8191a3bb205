#include "host/import/model/shading_models.h"

#include <cmath>

namespace tiletrace::model {
namespace {

// The values of assimp's aiShadingMode.
constexpr float kGouraudShading = 2;
constexpr float kConstantShading = 9;

// The keys of one input. A texture replaces the value, as it does in all of these programs.
struct InputKeys {
  std::string_view value;
  std::string_view texture = value;
};

// The property names of a physically based material, after `prefix`.
struct PbrKeys {
  std::string_view prefix;
  std::string_view signature;  // a value that no later row's material has
  InputKeys color;
  std::string_view color_weight;
  InputKeys metallic;
  InputKeys roughness;
  std::string_view is_glossiness;  // 1 if `roughness` is inverted
  InputKeys emission;
  std::string_view emission_weight;
  InputKeys opacity;
  InputKeys bump;
  InputKeys transmission;
  std::string_view transmission_color;
  std::string_view is_thin;
  std::string_view ior;
  InputKeys specular;
  InputKeys clearcoat;
  InputKeys clearcoat_roughness;
};

constexpr PbrKeys kPbrModels[] = {
    // Arnold's and Maya's Standard Surface
    {.prefix = "maya|",
     .signature = "specularroughness",
     .color = {"basecolor"},
     .color_weight = "base",
     .metallic = {"metalness"},
     .roughness = {"specularroughness"},
     .emission = {"emissioncolor"},
     .emission_weight = "emission",
     .opacity = {"opacity"},
     .bump = {"", "normalcamera"},
     .transmission = {"transmission"},
     .transmission_color = "transmissioncolor",
     .is_thin = "thinwalled",
     .ior = "specularior",
     .specular = {"specular"},
     .clearcoat = {"coat"},
     .clearcoat_roughness = {"coatroughness"}},
    // Maya's Stingray PBS
    {.signature = "$mat.usecolormap",
     .color = {"$clr.base", "maya|tex_color_map"},
     .metallic = {"$mat.metallicfactor", "maya|tex_metallic_map"},
     .roughness = {"$mat.roughnessfactor", "maya|tex_roughness_map"},
     .emission = {"$clr.emissive", "maya|tex_emissive_map"},
     .emission_weight = "$mat.emissiveintensity",
     .bump = {"", "maya|tex_normal_map"}},
    // 3ds Max's OpenPBR
    {.prefix = "3dsmax|parameters|",
     .signature = "base_metalness",
     .color = {"base_color", "base_color_map"},
     .color_weight = "base_weight",
     .metallic = {"base_metalness", "base_metalness_map"},
     .roughness = {"specular_roughness", "specular_roughness_map"},
     .emission = {"emission_color", "emission_color_map"},
     .emission_weight = "emission_weight",
     .opacity = {"", "geometry_opacity_map"},
     .bump = {"bump_map_amt", "bump_map"},
     .transmission = {"transmission_weight", "transmission_weight_map"},
     .transmission_color = "transmission_color",
     .is_thin = "geometry_thin_walled",
     .ior = "specular_ior",
     .specular = {"specular_weight", "specular_weight_map"},
     .clearcoat = {"coat_weight", "coat_weight_map"},
     .clearcoat_roughness = {"coat_roughness", "coat_roughness_map"}},
    // 3ds Max's Physical Material
    {.prefix = "3dsmax|parameters|",
     .signature = "trans_ior",
     .color = {"base_color", "base_color_map"},
     .color_weight = "base_weight",
     .metallic = {"metalness", "metalness_map"},
     .roughness = {"roughness", "roughness_map"},
     .is_glossiness = "roughness_inv",
     .emission = {"emit_color", "emit_color_map"},
     .emission_weight = "emission",
     .opacity = {"", "cutout_map"},
     .bump = {"bump_map_amt", "bump_map"},
     .transmission = {"transparency", "transparency_map"},
     .transmission_color = "trans_color",
     .is_thin = "thin_walled",
     .ior = "trans_ior",
     .specular = {"reflectivity", "reflectivity_map"},
     .clearcoat = {"coating", "coat_map"},
     .clearcoat_roughness = {"coat_roughness", "coat_rough_map"}},
    // 3ds Max's glTF Material
    {.prefix = "3dsmax|main|",
     .signature = "alphamode",
     .color = {"basecolor", "basecolormap"},
     .metallic = {"metalness", "metalnessmap"},
     .roughness = {"roughness", "roughnessmap"},
     .emission = {"emissioncolor", "emissionmap"},
     .opacity = {"", "alphamap"},
     .bump = {"normal", "normalmap"}},
    // 3ds Max's PBR Material (Spec/Gloss)
    {.prefix = "3dsmax|main|",
     .signature = "glossiness",
     .color = {"basecolor", "base_color_map"},
     .roughness = {"glossiness", "glossiness_map"},
     .is_glossiness = "useglossiness",
     .emission = {"emit_color", "emit_color_map"},
     .opacity = {"", "opacity_map"},
     .bump = {"bump_map_amt", "norm_map"}},
    // 3ds Max's PBR Material (Metal/Rough)
    {.prefix = "3dsmax|main|",
     .signature = "metalness",
     .color = {"basecolor", "base_color_map"},
     .metallic = {"metalness", "metalness_map"},
     .roughness = {"roughness", "roughness_map"},
     .is_glossiness = "useglossiness",
     .emission = {"emit_color", "emit_color_map"},
     .opacity = {"", "opacity_map"},
     .bump = {"bump_map_amt", "norm_map"}},
};

class PropertyReader {
 public:
  PropertyReader(const MaterialProperties& properties, std::string_view prefix,
                 const AddTexture& add_texture)
      : properties_(properties), prefix_(prefix), add_texture_(add_texture) {}

  bool has_value(std::string_view key) const { return properties_.values.contains(make_key(key)); }

  // Finite and not negative.
  Vec3 get_vector(std::string_view key, Vec3 fallback) const {
    const auto found = properties_.values.find(make_key(key));
    if (found == properties_.values.end() || !is_finite(found->second)) return fallback;
    return min(max(found->second, splat(0)), splat(1e6F));
  }

  float get_number(std::string_view key, float fallback) const {
    const Vec3 value = get_vector(key, splat(fallback));
    return value.x == value.y && value.x == value.z ? value.x : average(value);
  }

  uint32_t add_texture(std::string_view key, TextureKind kind = TextureKind::Data) const {
    const auto found = properties_.textures.find(make_key(key));
    return found == properties_.textures.end() ? kInvalidIndex : add_texture_(found->second, kind);
  }

  // Exporters write black for a color that a texture replaces, so a missing image gives `fallback`.
  ColorInput read_color(const InputKeys& keys, Vec3 fallback, float weight = 1) const {
    const uint32_t texture = add_texture(keys.texture, TextureKind::Color);
    if (texture != kInvalidIndex) return {splat(1), texture};
    const Vec3 value = get_vector(keys.value, fallback) * weight;
    return {has_texture(keys) && value == splat(0) ? fallback : min(value, splat(1))};
  }

  ColorInput read_emission(const InputKeys& keys, float weight) const {
    if (!has_texture(keys)) return {get_vector(keys.value, splat(0)) * weight};
    const uint32_t texture =
        weight > 0 ? add_texture(keys.texture, TextureKind::Color) : kInvalidIndex;
    return texture == kInvalidIndex ? ColorInput{} : ColorInput{splat(weight), texture};
  }

  ScalarInput read_scalar(const InputKeys& keys, float fallback, bool is_inverted = false) const {
    const uint32_t texture =
        add_texture(keys.texture, is_inverted ? TextureKind::InvertedData : TextureKind::Data);
    if (texture != kInvalidIndex) return {1, texture};
    const float value = saturate(get_number(keys.value, fallback));
    return {is_inverted ? 1 - value : value};
  }

 private:
  std::string make_key(std::string_view key) const { return std::string(prefix_).append(key); }
  bool has_texture(const InputKeys& keys) const {
    return properties_.textures.contains(make_key(keys.texture));
  }

  const MaterialProperties& properties_;
  std::string_view prefix_;
  const AddTexture& add_texture_;
};

Material read_pbr_material(const PropertyReader& reader, const PbrKeys& keys) {
  Material material{.kind = MaterialKind::Principled};
  const float color_weight = reader.get_number(keys.color_weight, 1);
  material.color =
      reader.read_color(keys.color, material.color.value, color_weight > 0 ? color_weight : 1);
  material.metallic = reader.read_scalar(keys.metallic, 0);
  material.roughness =
      reader.read_scalar(keys.roughness, 0.5F, reader.get_number(keys.is_glossiness, 0) == 1);
  material.emission =
      reader.read_emission(keys.emission, reader.get_number(keys.emission_weight, 1));
  material.opacity = reader.read_scalar(keys.opacity, 1);
  material.bump_map = {reader.get_number(keys.bump.value, 1),
                       reader.add_texture(keys.bump.texture)};
  material.specular = reader.read_scalar(keys.specular, 1);
  material.clearcoat = reader.read_scalar(keys.clearcoat, 0);
  material.clearcoat_roughness = reader.read_scalar(keys.clearcoat_roughness, 0);
  material.transmission = reader.read_scalar(keys.transmission, 0);
  material.thin = reader.get_number(keys.is_thin, 0) != 0;
  if (const float ior = reader.get_number(keys.ior, 1); ior > 1) material.ior = min(ior, 10.0F);
  // The base color also tints transmitted light, for which these materials have a separate color.
  if (material.color.texture == kInvalidIndex && material.transmission.texture == kInvalidIndex) {
    const Vec3 tint = min(reader.get_vector(keys.transmission_color, splat(1)), splat(1));
    material.color.value = mix(material.color.value, tint, material.transmission.value);
  }
  return material;
}

// Blender's FBX exporter stores the Principled BSDF's inputs in Phong properties.
void read_blender_reflection(const PropertyReader& reader, Material& material) {
  material.kind = MaterialKind::Principled;
  material.metallic = reader.read_scalar({"$mat.reflectivity", "reflectionfactor"}, 0);
  material.roughness = reader.read_scalar({"$mat.roughnessfactor", "shininessexponent"}, 0.5F);
  material.specular = {saturate(4 * reader.get_number("$mat.shinpercent", 0.25F))};
}

// As for MTL files, a specular color of 0.5 gives the Fresnel reflectance of the default IOR.
void read_phong_reflection(const PropertyReader& reader, Material& material) {
  const float exponent = reader.get_number("$mat.shininess", 0);
  if (exponent < 1 || reader.get_number("$mat.shadingm", 0) == kGouraudShading) return;
  const ColorInput specular = reader.read_color({"$clr.specular", "$tex.specular"}, splat(0));
  const float strength = max_component(specular.value) * reader.get_number("$mat.shinpercent", 1);
  if (strength == 0) return;
  material.kind = MaterialKind::Principled;
  material.specular = {saturate(2 * strength), kInvalidIndex};
  material.specular_color.texture = specular.texture;
  material.roughness = {std::pow(2 / (exponent + 2), 0.25F)};
}

Material read_phong_material(const PropertyReader& reader, bool is_from_blender) {
  Material material;
  material.color = reader.read_color({"$clr.diffuse", "$tex.diffuse"}, material.color.value);
  material.emission = reader.read_emission({"$clr.emissive", "$tex.emissive"}, 1);
  material.opacity = reader.read_scalar({"$mat.opacity", "$tex.opacity"}, 1);
  // assimp derives this key from the exponent of an FBX material only.
  if (is_from_blender && reader.has_value("$mat.roughnessfactor")) {
    read_blender_reflection(reader, material);
    if (material.emission.texture != kInvalidIndex)
      material.emission.value *= reader.get_number("emissivefactor", 1);
  } else {
    read_phong_reflection(reader, material);
  }
  const uint32_t normals = reader.add_texture("$tex.normals");
  material.bump_map = {1, normals != kInvalidIndex ? normals : reader.add_texture("$tex.height")};
  // Collada's <constant> has only an emission color.
  if (reader.get_number("$mat.shadingm", 0) == kConstantShading) {
    material.kind = MaterialKind::Unlit;
    if (max_component(material.emission.value) > 0) material.color = material.emission;
    material.emission = {};
  }
  return material;
}

}  // namespace

Material read_shading_model(const MaterialProperties& properties, bool is_from_blender,
                            const AddTexture& add_texture) {
  for (const PbrKeys& keys : kPbrModels) {
    const PropertyReader reader(properties, keys.prefix, add_texture);
    if (reader.has_value(keys.signature)) return read_pbr_material(reader, keys);
  }
  return read_phong_material({properties, "", add_texture}, is_from_blender);
}

}  // namespace tiletrace::model
