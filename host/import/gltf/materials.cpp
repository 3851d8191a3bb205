#include "host/import/gltf/materials.h"
#include "host/import/gltf/variants.h"

namespace tiletrace::gltf {
namespace {

// The reflectance of the default dielectric at normal incidence.
constexpr float kDefaultReflectance = 0.04F;

Vec3 clamp_color(Vec3 color, float limit) { return min(max(color, splat(0)), splat(limit)); }

class MaterialReader {
 public:
  MaterialReader(TextureSet& textures, MaterialBinding& binding)
      : textures_(textures), binding_(binding) {}

  Material read(const Json& source) {
    material_.emits_both_sides = source["doubleSided"].get_bool(false);
    material_.culls_back_faces = !material_.emits_both_sides;
    material_.has_absolute_ior = true;
    read_alpha_mode(source);
    const Json pbr = source["pbrMetallicRoughness"];
    if (source.get_extension("KHR_materials_unlit")) {
      material_.kind = MaterialKind::Unlit;
      read_base_color(pbr, "baseColor");
      return material_;
    }
    material_.kind = MaterialKind::Principled;
    // Read first, so that its UV set gets slot 0, from which missing tangents are derived.
    material_.normal_map = read_normal_map(source["normalTexture"]);
    if (const Json extension = source.get_extension("KHR_materials_pbrSpecularGlossiness")) {
      read_specular_glossiness(extension);
    } else {
      read_metallic_roughness(pbr);
      read_specular(source.get_extension("KHR_materials_specular"),
                    source.get_extension("KHR_materials_ior")["ior"]);
    }
    read_emission(source);
    read_transmission(source.get_extension("KHR_materials_transmission"),
                      source.get_extension("KHR_materials_volume"));
    read_dispersion(source.get_extension("KHR_materials_dispersion"));
    read_diffuse_transmission(source.get_extension("KHR_materials_diffuse_transmission"),
                              source.get_extension("KHR_materials_volume"));
    read_iridescence(source.get_extension("KHR_materials_iridescence"));
    read_clearcoat(source.get_extension("KHR_materials_clearcoat"));
    read_sheen(source.get_extension("KHR_materials_sheen"));
    read_anisotropy(source.get_extension("KHR_materials_anisotropy"));
    return material_;
  }

 private:
  uint32_t add_texture(const Json& info, const Texture& settings) {
    return textures_.add(info, settings, binding_.uv_sets);
  }

  // A texture whose factor is zero is never loaded.
  ColorInput read_color(Vec3 factor, const Json& info) {
    return {factor, factor == splat(0) ? kInvalidIndex : add_texture(info, {.srgb = true})};
  }

  ScalarInput read_scalar(float factor, const Json& info, Channel channel) {
    return {saturate(factor), factor > 0 ? add_texture(info, {.channel = channel}) : kInvalidIndex};
  }

  // Reads the properties `name`Factor and `name`Texture.
  ScalarInput read_property(const Json& owner, const std::string& name, Channel channel,
                            float fallback = 0) {
    return read_scalar(owner[name + "Factor"].get_float(fallback), owner[name + "Texture"],
                       channel);
  }

  ScalarInput read_normal_map(const Json& info) {
    const ScalarInput input{info["scale"].get_float(1), add_texture(info, {})};
    if (input.texture != kInvalidIndex) binding_.needs_tangents = true;
    return input;
  }

  void read_alpha_mode(const Json& source) {
    const std::string_view mode = source["alphaMode"].get_string("OPAQUE");
    if (mode == "MASK") {
      material_.alpha_mode = AlphaMode::Cutout;
      material_.alpha_cutoff = source["alphaCutoff"].get_float(0.5F);
    } else if (mode == "BLEND") {
      material_.alpha_mode = AlphaMode::Blend;
    } else if (mode != "OPAQUE") {
      source["alphaMode"].throw_invalid_value("OPAQUE, MASK or BLEND");
    }
  }

  void read_base_color(const Json& owner, const std::string& name) {
    const Vec4 factor = owner[name + "Factor"].get_vec4({1, 1, 1, 1});
    material_.color = read_color(clamp_color(xyz(factor), 1), owner[name + "Texture"]);
    if (material_.alpha_mode != AlphaMode::Opaque) {
      material_.opacity = read_scalar(factor.w, owner[name + "Texture"], Channel::Alpha);
    }
  }

  void read_metallic_roughness(const Json& pbr) {
    read_base_color(pbr, "baseColor");
    const Json info = pbr["metallicRoughnessTexture"];
    material_.metallic = read_scalar(pbr["metallicFactor"].get_float(1), info, Channel::Blue);
    material_.roughness = read_scalar(pbr["roughnessFactor"].get_float(1), info, Channel::Green);
  }

  // Maps the specular-glossiness model to a dielectric with an explicit reflectance.
  void read_specular_glossiness(const Json& extension) {
    material_.is_specular_glossiness = true;
    read_base_color(extension, "diffuse");
    const Json info = extension["specularGlossinessTexture"];
    const Vec3 reflectance = clamp_color(extension["specularFactor"].get_vec3({1, 1, 1}), 1);
    material_.specular_color = read_color(reflectance / kDefaultReflectance, info);
    const float glossiness = saturate(extension["glossinessFactor"].get_float(1));
    const uint32_t texture = add_texture(info, {.channel = Channel::Alpha, .invert = true});
    // With a texture, the value remains the glossiness until resolve_glossiness() converts it.
    material_.roughness = {texture == kInvalidIndex ? 1 - glossiness : glossiness, texture};
  }

  void read_specular(const Json& specular, const Json& ior) {
    material_.specular = read_property(specular, "specular", Channel::Alpha, 1);
    Vec3 tint = clamp_color(specular["specularColorFactor"].get_vec3({1, 1, 1}), kLargeFloat);
    // An IOR of 0 specifies a reflectance of 1, which the tint scales.
    if (ior.get_float(1) == 0) {
      tint = tint / kDefaultReflectance;
    } else {
      material_.ior = max(ior.get_float(material_.ior), 1.0F);
    }
    material_.specular_color = read_color(tint, specular["specularColorTexture"]);
  }

  void read_emission(const Json& source) {
    const float strength =
        source.get_extension("KHR_materials_emissive_strength")["emissiveStrength"].get_float(1);
    const Vec3 radiance =
        clamp_color(source["emissiveFactor"].get_vec3({0, 0, 0}) * strength, kLargeFloat);
    material_.emission = read_color(radiance, source["emissiveTexture"]);
  }

  bool is_solid_glass() const { return !material_.thin && material_.transmission.value > 0; }

  // Ray tracing gives the true thickness, so thicknessFactor only selects solid or thin-walled.
  void read_transmission(const Json& transmission, const Json& volume) {
    material_.transmission = read_property(transmission, "transmission", Channel::Red);
    material_.thin = !(volume["thicknessFactor"].get_float(0) > 0);
    // A refractive volume ignores doubleSided, since its back faces bound the medium.
    if (is_solid_glass()) material_.culls_back_faces = false;
    const float distance = volume["attenuationDistance"].get_float(0);
    if (material_.thin || distance <= 0) return;
    const Vec3 color = clamp_color(volume["attenuationColor"].get_vec3({1, 1, 1}), 1);
    const Vec3 optical_depth{-logf(color.x), -logf(color.y), -logf(color.z)};
    material_.absorption = clamp_color(optical_depth / distance, kLargeFloat);
  }

  void read_dispersion(const Json& extension) {
    if (is_solid_glass()) material_.dispersion = max(extension["dispersion"].get_float(0), 0.0F);
  }

  void read_diffuse_transmission(const Json& extension, const Json& volume) {
    material_.diffuse_transmission =
        read_property(extension, "diffuseTransmission", Channel::Alpha);
    if (material_.diffuse_transmission.value == 0) return;
    Vec3 color = clamp_color(extension["diffuseTransmissionColorFactor"].get_vec3({1, 1, 1}), 1);
    if (!material_.thin && !is_solid_glass()) {
      // Only solid glass bounds a medium, so each of the two boundaries absorbs for half of the
      // nominal thickness.
      const Vec3 exponent = material_.absorption * (-0.5F * volume["thicknessFactor"].get_float());
      color = color * Vec3{expf(exponent.x), expf(exponent.y), expf(exponent.z)};
    }
    material_.diffuse_transmission_color =
        read_color(color, extension["diffuseTransmissionColorTexture"]);
  }

  void read_iridescence(const Json& film) {
    material_.iridescence = read_property(film, "iridescence", Channel::Red);
    if (material_.iridescence.value == 0) return;
    material_.iridescence_ior = film["iridescenceIor"].get_float(material_.iridescence_ior);
    Vec2& range = material_.iridescence_thickness_range;
    range = {film["iridescenceThicknessMinimum"].get_float(range.x),
             film["iridescenceThicknessMaximum"].get_float(range.y)};
    material_.iridescence_thickness =
        read_scalar(1, film["iridescenceThicknessTexture"], Channel::Green);
  }

  void read_clearcoat(const Json& coat) {
    material_.clearcoat = read_property(coat, "clearcoat", Channel::Red);
    if (material_.clearcoat.value == 0) return;
    material_.clearcoat_roughness = read_property(coat, "clearcoatRoughness", Channel::Green);
    material_.clearcoat_normal_map = read_normal_map(coat["clearcoatNormalTexture"]);
  }

  void read_sheen(const Json& sheen) {
    material_.sheen_color = read_color(
        clamp_color(sheen["sheenColorFactor"].get_vec3({0, 0, 0}), 1), sheen["sheenColorTexture"]);
    material_.sheen_roughness = read_property(sheen, "sheenRoughness", Channel::Alpha);
  }

  void read_anisotropy(const Json& anisotropy) {
    const Json info = anisotropy["anisotropyTexture"];
    material_.anisotropy =
        read_scalar(anisotropy["anisotropyStrength"].get_float(0), info, Channel::Blue);
    if (material_.anisotropy.value == 0) return;
    material_.anisotropy_rotation = {anisotropy["anisotropyRotation"].get_float(0),
                                     add_texture(info, {})};
    binding_.needs_tangents = true;
  }

  TextureSet& textures_;
  MaterialBinding& binding_;
  Material material_;
};

// glTF's default material is a fully rough white metal.
constexpr Material kDefaultMaterial{.kind = MaterialKind::Principled,
                                    .culls_back_faces = true,
                                    .has_absolute_ior = true,
                                    .color = {{1, 1, 1}},
                                    .roughness = {1},
                                    .metallic = {1}};

bool has_alpha(const Scene& scene, uint32_t texture) {
  return scene.images[scene.textures[texture].image]->has_alpha;
}

Bitmap scale_alpha(Bitmap bitmap, float scale) {
  for (size_t i = 3; i < bitmap.bytes.size(); i += 4) {
    bitmap.bytes[i] = static_cast<uint8_t>(lrintf(static_cast<float>(bitmap.bytes[i]) * scale));
  }
  for (Vec4& texel : bitmap.floats) texel.w *= scale;
  return bitmap;
}

// Roughness is 1 - glossiness * alpha, but a ScalarInput can only express value * (1 - alpha). A
// glossiness below 1 is therefore multiplied into a copy of the image.
void resolve_glossiness(Scene& scene) {
  std::map<std::pair<uint32_t, float>, uint32_t> scaled_images;
  for (Material& material : scene.materials) {
    const auto [glossiness, index] = material.roughness;
    if (index == kInvalidIndex || !scene.textures[index].invert || glossiness == 1) continue;
    if (!has_alpha(scene, index)) {
      material.roughness = {1 - glossiness};
      continue;
    }
    Texture texture = scene.textures[index];
    const auto [scaled, is_new] =
        scaled_images.try_emplace({texture.image, glossiness}, scene.images.size());
    if (is_new)
      scene.images.push_back(
          std::make_shared<Bitmap>(scale_alpha(*scene.images[texture.image], glossiness)));
    texture.image = scaled->second;
    material.roughness = {1, static_cast<uint32_t>(scene.textures.size())};
    scene.textures.push_back(texture);
  }
}

// Exporters often mark opaque surfaces as BLEND, and alpha tests slow down traversal.
void remove_redundant_alpha(Scene& scene) {
  for (Material& material : scene.materials) {
    ScalarInput& opacity = material.opacity;
    if (opacity.texture != kInvalidIndex && !has_alpha(scene, opacity.texture))
      opacity.texture = kInvalidIndex;
    const float threshold = material.alpha_mode == AlphaMode::Cutout ? material.alpha_cutoff : 1;
    if (opacity.texture == kInvalidIndex && opacity.value >= threshold && !material.vertex_colors) {
      material.alpha_mode = AlphaMode::Opaque;
    }
  }
}

}  // namespace

const MaterialBinding& MaterialSet::add(const Json& primitive) {
  const Json materials = document_["materials"];
  uint32_t index = kInvalidIndex;
  document_.read_optional("the default material is used", [&] {
    const Json material = get_variant_material(primitive, variant_);
    if (material) index = material.get_index_into(materials);
  });
  const bool has_colors = bool(primitive["attributes"]["COLOR_0"]);
  const auto [entry, is_new] = bindings_.try_emplace({index, has_colors});
  MaterialBinding& binding = entry->second;
  if (!is_new) return binding;
  binding.material = materials_.size();
  MaterialReader reader(textures_, binding);
  materials_.push_back(index != kInvalidIndex ? reader.read(materials.get_element(index))
                                              : kDefaultMaterial);
  materials_.back().vertex_colors = has_colors;
  material_names_.push_back(index != kInvalidIndex ? materials.get_element(index).get_name() : "");
  // Anisotropy without a texture still needs UVs to derive its tangents from.
  if ((binding.needs_tangents || keeps_uvs_) && binding.uv_sets.empty()) binding.uv_sets = {0};
  return binding;
}

void MaterialSet::load(Scene& scene) {
  scene.materials = std::move(materials_);
  scene.material_names = std::move(material_names_);
  textures_.load(scene);
  resolve_glossiness(scene);
  remove_redundant_alpha(scene);
}

}  // namespace tiletrace::gltf
