#include "host/import/obj/mtl.h"

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace::obj {
namespace {

// The height of white over black at -bm 1, in texture widths: five texels of a 1024-texel map.
constexpr float kBumpHeight = 0.005F;
// The upper bound of Ns in the MTL specification.
constexpr float kMaxNs = 1000;

Vec3 clamp_radiance(const float (&rgb)[3]) {
  return min(max({rgb[0], rgb[1], rgb[2]}, splat(0)), splat(kLargeFloat));
}
Vec3 clamp_reflectance(const float (&rgb)[3]) { return min(clamp_radiance(rgb), splat(1)); }

// Exporters write zero, or nothing, for a value that a texture replaces.
ColorInput make_input(Vec3 value, uint32_t texture) {
  return {texture != kInvalidIndex && value == splat(0) ? splat(1) : value, texture};
}

ScalarInput make_input(float value, uint32_t texture) {
  return {texture != kInvalidIndex && !(value > 0) ? 1 : saturate(value), texture};
}

bool is_physically_based(const MtlMaterial& mtl) {
  return std::ranges::any_of(
      std::array{"Pr", "Pm", "Pc", "Ps", "map_Pr", "map_Pm", "map_Ps", "norm"},
      [&](const char* keyword) { return mtl.contains(keyword); });
}

// Maya marks every material illum 4, and writes its opacity as Tf.
bool has_partial_transmittance(const MtlMaterial& mtl) {
  const Vec3 filter = clamp_reflectance(mtl.values.transmittance);
  return mtl.values.illum == 4 && max_component(filter) > 0 && min_component(filter) < 1;
}

bool is_glass(const MtlMaterial& mtl) {
  const tinyobj::material_t& values = mtl.values;
  if (has_partial_transmittance(mtl)) return values.ior > 1;
  // Blender writes illum 6 for any metal that has an alpha.
  const bool is_refractive_model = values.illum == 7 || (values.illum == 6 && !mtl.is_from_blender);
  if (mtl.contains("Ni")) return is_refractive_model && values.ior > 1;
  // Some converters write illum 7 on ordinary textured surfaces.
  return is_refractive_model &&
         (!mtl.contains("map_Kd") || mtl.contains("Tf") || values.dissolve < 1);
}

bool is_mirror(const MtlMaterial& mtl) {
  const int illum = mtl.values.illum;
  const float diffuse = max_component(clamp_reflectance(mtl.values.diffuse));
  return (illum == 3 || illum == 5 || illum == 8) && !mtl.is_from_blender &&
         !mtl.contains("map_Kd") && !is_physically_based(mtl) &&
         max_component(clamp_reflectance(mtl.values.specular)) > 4 * diffuse;
}

// A Phong exponent below 1 gives no highlight. MeshLab writes Ks 1 with Ns 0 for matte scans.
bool has_degenerate_highlight(const MtlMaterial& mtl) {
  return mtl.contains("Ns") && mtl.values.shininess < 1 && !mtl.is_from_blender &&
         !mtl.contains("map_Ns") && !mtl.contains("map_Ks") && !is_physically_based(mtl) &&
         !is_mirror(mtl);
}

// Illumination models 0 and 1 have no specular term.
bool has_specular(const MtlMaterial& mtl) {
  if (has_degenerate_highlight(mtl)) return false;
  const bool is_nonzero =
      max_component(clamp_reflectance(mtl.values.specular)) > 0 || mtl.contains("map_Ks");
  return is_nonzero && (!mtl.contains("illum") || mtl.values.illum > 1);
}

float convert_exponent_to_roughness(const MtlMaterial& mtl) {
  if (!mtl.contains("Ns")) return 0.5F;
  const float exponent = max(mtl.values.shininess, 0.0F);
  if (mtl.is_from_blender) return 1 - std::sqrt(saturate(exponent / kMaxNs));
  // The microfacet width that matches a Phong exponent (Walter et al. 2007) is roughness squared.
  return std::pow(2 / (exponent + 2), 0.25F);
}

ScalarInput get_roughness(const MtlMaterial& mtl, MtlTextures& textures) {
  const uint32_t texture = textures.add_texture(mtl, "map_Pr");
  if (texture != kInvalidIndex || mtl.contains("Pr"))
    return make_input(mtl.values.roughness, texture);
  // In the ray-traced models, Ns affects only the Phong highlight; reflection is specular.
  if (is_glass(mtl)) return {0};
  if (is_mirror(mtl) && (!mtl.contains("Ns") || mtl.values.shininess >= kMaxNs)) return {0};
  const uint32_t exponents = textures.add_texture(mtl, "map_Ns");
  return {exponents != kInvalidIndex ? 1 : convert_exponent_to_roughness(mtl), exponents};
}

// Ks 0.5, the usual default, gives the Fresnel reflectance of the index of refraction.
void set_specular(const MtlMaterial& mtl, MtlTextures& textures, Material& material) {
  const Vec3 strength = 2 * clamp_reflectance(mtl.values.specular);
  material.specular_color.texture = textures.add_texture(mtl, "map_Ks");
  if (max_component(strength) < 1e-6F) return;
  material.specular.value = min(max_component(strength), 1.0F);
  material.specular_color.value = strength / material.specular.value;
}

void set_pbr_parameters(const MtlMaterial& mtl, MtlTextures& textures, Material& material) {
  const tinyobj::material_t& values = mtl.values;
  material.metallic = make_input(
      values.metallic, textures.add_texture(mtl, mtl.contains("map_Pm") ? "map_Pm" : "refl"));
  material.clearcoat.value = saturate(values.clearcoat_thickness);
  material.clearcoat_roughness.value = saturate(values.clearcoat_roughness);
  material.sheen_color =
      make_input(splat(saturate(values.sheen)), textures.add_texture(mtl, "map_Ps"));
  material.sheen_roughness.value = 0.5F;
  material.anisotropy.value = saturate(values.anisotropy);
  material.anisotropy_rotation.value = 2 * kPi * clamp(values.anisotropy_rotation, -1, 1);
  if (mtl.is_from_blender && mtl.contains("Tf")) {
    material.transmission.value = average(clamp_reflectance(values.transmittance));
    material.thin = false;
  }
}

void set_reflection(const MtlMaterial& mtl, MtlTextures& textures, Material& material) {
  if (!is_glass(mtl) && !has_specular(mtl) && !is_physically_based(mtl)) return;
  material.kind = MaterialKind::Principled;
  material.has_absolute_ior = true;
  // Ni 1 is a default that would disable specular reflection.
  if (mtl.values.ior > 1) material.ior = min(mtl.values.ior, 10.0F);
  material.roughness = get_roughness(mtl, textures);
  set_pbr_parameters(mtl, textures, material);
  if (is_glass(mtl)) {
    // Exporters disagree on whether Tf is transmittance or absorption, so only its hue is used.
    const Vec3 filter = clamp_reflectance(mtl.values.transmittance);
    material.color = {max_component(filter) > 1e-6F ? filter / max_component(filter) : splat(1)};
    material.transmission.value = 1;
    material.thin = false;
  } else if (is_mirror(mtl)) {
    material.metallic = {1};
    material.color = {clamp_reflectance(mtl.values.specular), textures.add_texture(mtl, "map_Ks")};
  } else if (has_specular(mtl)) {
    set_specular(mtl, textures, material);
  }
}

float get_opacity(const MtlMaterial& mtl, Warnings& warnings) {
  // For glass, d only approximates refraction in rasterizers.
  if (is_glass(mtl)) return 1;
  if (mtl.contains("d")) return mtl.values.dissolve;
  if (!mtl.contains("Tr")) {
    return has_partial_transmittance(mtl) ? average(clamp_reflectance(mtl.values.transmittance))
                                          : 1;
  }
  if (mtl.values.dissolve > 0) return mtl.values.dissolve;
  warnings.add(mtl.get_location("Tr"), "Tr 1 makes " + quote_excerpt(mtl.name) +
                                           " invisible; using Tr 0 (write d 0 to hide it)");
  return 1;
}

// Values slightly above 1 are clamped. Much larger ones have the range [0, 255].
Vec3 get_diffuse_color(const MtlMaterial& mtl, Warnings& warnings) {
  constexpr float kMinByteValue = 16;
  if (!mtl.contains("Kd")) return splat(0);
  const Vec3 kd = clamp_radiance(mtl.values.diffuse);
  if (max_component(kd) < kMinByteValue) return clamp_reflectance(mtl.values.diffuse);
  warnings.add(mtl.get_location("Kd"), "Kd is outside [0, 1]; assuming the range [0, 255]");
  return min(kd / 255, splat(1));
}

// Beside a map_Kd, a gray Kd is an exporter's viewport color, and only a chromatic one is a tint.
Vec3 get_texture_tint(Vec3 diffuse) {
  constexpr float kMinGrayRatio = 0.98F;
  return min_component(diffuse) >= kMinGrayRatio * max_component(diffuse) ? splat(1) : diffuse;
}

void set_normal_and_bump_maps(const MtlMaterial& mtl, MtlTextures& textures, Material& material) {
  const auto get_multiplier = [](const tinyobj::texture_option_t& options) {
    return clamp(options.bump_multiplier, -1e6F, 1e6F);
  };
  if (const uint32_t normals = textures.add_texture(mtl, "norm"); normals != kInvalidIndex) {
    material.normal_map = {get_multiplier(mtl.values.normal_texopt), normals};
  }
  const uint32_t bump = textures.add_texture(mtl, "bump");
  if (bump == kInvalidIndex) return;
  if (!textures.is_normal_map(bump)) {
    material.bump_map = {kBumpHeight * get_multiplier(mtl.values.bump_texopt), bump};
  } else if (material.normal_map.texture == kInvalidIndex) {
    material.normal_map = {get_multiplier(mtl.values.bump_texopt), bump};
  }
}

}  // namespace

Material convert_material(const MtlMaterial& mtl, MtlTextures& textures, Warnings& warnings) {
  Material material;
  const Vec3 diffuse = get_diffuse_color(mtl, warnings);
  if (const uint32_t texture = textures.add_texture(mtl, "map_Kd"); texture != kInvalidIndex) {
    material.color = {get_texture_tint(diffuse), texture};
  } else if (mtl.contains("map_Kd") ? diffuse != splat(0) : mtl.contains("Kd")) {
    material.color.value = diffuse;
  }
  // Without its texture, an emitter would emit over its entire surface.
  if (const uint32_t texture = textures.add_texture(mtl, "map_Ke");
      texture != kInvalidIndex || !mtl.contains("map_Ke")) {
    material.emission = make_input(clamp_radiance(mtl.values.emission), texture);
  }
  set_reflection(mtl, textures, material);
  set_normal_and_bump_maps(mtl, textures, material);

  material.opacity = make_input(get_opacity(mtl, warnings), textures.add_texture(mtl, "map_d"));
  if (material.opacity.value < 1 || material.opacity.texture != kInvalidIndex) {
    material.alpha_mode = AlphaMode::Blend;
  }
  return material;
}

}  // namespace tiletrace::obj
