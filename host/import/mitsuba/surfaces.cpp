// The BSDFs that have no nested BSDF.
#include "host/import/mitsuba/plugins.h"

#include <algorithm>

namespace tiletrace::mitsuba {
namespace {

constexpr float kDefaultAlpha = 0.1F;
constexpr float kMinAlpha = 1e-4F;

float read_relative_ior(const Element& bsdf, float default_interior_ior) {
  const auto read_ior = [&](std::string_view key, float fallback) {
    const Element* value = bsdf.find_parameter(key);
    return value != nullptr ? read_dielectric_ior(*value) : fallback;
  };
  return read_ior("int_ior", default_interior_ior) / read_ior("ext_ior", kAirIor);
}

void read_roughness(const Element& bsdf, Material& material, Context& context) {
  const auto read_alpha = [&](const Element* value) {
    ScalarInput input = read_scalar_input(value, kDefaultAlpha, context);
    input.value = max(input.value, kMinAlpha);
    return input;
  };
  const bool is_ggx = bsdf.get_choice("distribution", {"beckmann", "ggx"}) == 1;
  material.distribution = is_ggx ? Distribution::Ggx : Distribution::Beckmann;
  bsdf.ignore_parameters({"sample_visible"});
  if (material.kind != MaterialKind::Plastic &&
      (bsdf.find_parameter("alpha_u") != nullptr || bsdf.find_parameter("alpha_v") != nullptr)) {
    material.roughness = read_alpha(&bsdf.get_parameter("alpha_u"));
    material.roughness_v = read_alpha(&bsdf.get_parameter("alpha_v"));
  } else {
    material.roughness = read_alpha(bsdf.find_parameter("alpha"));
  }
}

bool is_vertex_color(const Element& value) {
  return value.tag == "texture" && value.get_type() == "mesh_attribute" &&
         value.get_parameter("name").get_attribute("value") == "vertex_color";
}

// Sets Material::color, which is the only input that a mesh attribute can supply.
void read_base_color(const Element& bsdf, std::string_view key, Vec3 fallback, Material& material,
                     Context& context) {
  const Element* value = bsdf.find_parameter(key);
  material.vertex_colors = value != nullptr && is_vertex_color(*value);
  context.uses_vertex_colors |= material.vertex_colors;
  material.color = material.vertex_colors ? ColorInput{splat(value->get_number("scale", 1))}
                                          : read_color_input(bsdf, key, fallback, context);
}

void read_diffuse(const Element& bsdf, Material& material, Context& context) {
  // Before version 2, the parameter had either name.
  const bool has_old_name = bsdf.find_parameter("reflectance") == nullptr;
  read_base_color(bsdf, has_old_name ? "diffuse_reflectance" : "reflectance", splat(0.5F), material,
                  context);
}

void read_conductor(const Element& bsdf, Material& material, Context& context) {
  const Element* name = bsdf.find_parameter("material");
  const ComplexIor preset = name != nullptr ? read_conductor_ior(*name)
                                            : ComplexIor{material.eta.value, material.k.value};
  material.eta = read_color_input(bsdf, "eta", preset.eta, context);
  material.k = read_color_input(bsdf, "k", preset.k, context);
  if (const Element* exterior_ior = bsdf.find_parameter("ext_eta")) {  // Mitsuba 0.6
    material.eta.value *= 1 / read_dielectric_ior(*exterior_ior);
    material.k.value *= 1 / read_dielectric_ior(*exterior_ior);
  }
  material.specular_color = read_color_input(bsdf, "specular_reflectance", splat(1), context);
}

void read_dielectric(const Element& bsdf, Material& material, Context& context) {
  material.ior = read_relative_ior(bsdf, kGlassIor);
  material.thin = material.kind == MaterialKind::ThinDielectric;
  read_base_color(bsdf, "specular_transmittance", splat(1), material, context);
  material.specular_color = read_color_input(bsdf, "specular_reflectance", splat(1), context);
}

void read_plastic(const Element& bsdf, Material& material, Context& context) {
  material.ior = read_relative_ior(bsdf, kPlasticIor);
  material.nonlinear = bsdf.get_boolean("nonlinear", false);
  read_base_color(bsdf, "diffuse_reflectance", splat(0.5F), material, context);
  material.specular_color = read_color_input(bsdf, "specular_reflectance", splat(1), context);
}

// Refraction needs an index other than 1, so Mitsuba perturbs it.
float read_principled_ior(const Element& bsdf, bool has_transmission) {
  if (bsdf.find_parameter("eta") != nullptr) {
    const float eta = bsdf.get_positive_number("eta", 1);
    return has_transmission && eta == 1 ? 1.001F : eta;
  }
  const float specular = clamp(bsdf.get_number("specular", 0.5F), has_transmission ? 1e-3F : 0, 12);
  return 2 / (1 - sqrtf(0.08F * specular)) - 1;
}

void read_principled_base(const Element& bsdf, Material& material, Context& context) {
  read_base_color(bsdf, "base_color", splat(0.5F), material, context);
  material.roughness = read_scalar_input(bsdf.find_parameter("roughness"), 0.5F, context);
  material.transmission = read_scalar_input(bsdf.find_parameter("spec_trans"), 0, context);
  material.anisotropy = read_scalar_input(bsdf.find_parameter("anisotropic"), 0, context);
  material.ior = read_principled_ior(bsdf, material.transmission.value > 0);
}

void read_principled(const Element& bsdf, Material& material, Context& context) {
  read_principled_base(bsdf, material, context);
  const auto read_scalar = [&](std::string_view key) {
    return read_scalar_input(bsdf.find_parameter(key), 0, context);
  };
  material.thin = false;
  material.metallic = read_scalar("metallic");
  material.specular_tint = read_scalar("spec_tint");
  material.sheen = read_scalar("sheen");
  material.sheen_tint = read_scalar("sheen_tint");
  material.flatness = read_scalar("flatness");
  material.clearcoat = read_scalar("clearcoat");
  material.clearcoat_gloss = read_scalar("clearcoat_gloss");
  bsdf.ignore_parameters({"main_specular_sampling_rate", "clearcoat_sampling_rate",
                          "diffuse_reflectance_sampling_rate"});
}

void read_principled_thin(const Element& bsdf, Material& material, Context& context) {
  context.add_warning(bsdf, "principledthin is approximated by glTF's thin material");
  read_principled_base(bsdf, material, context);
  material.two_sided = true;
}

void remove_delta_lobes(Material& material) {
  if (material.kind >= MaterialKind::Principled || material.roughness.value > 0) return;
  material.specular_color = {splat(0)};
  if (material.kind == MaterialKind::Diffuse || material.kind == MaterialKind::Plastic) return;
  material.kind = MaterialKind::Diffuse;
  material.color = {splat(0)};
}

struct BsdfReader {
  std::string_view type;
  MaterialKind kind;
  void (*read)(const Element&, Material&, Context&);
};

constexpr BsdfReader kBsdfReaders[] = {
    {"diffuse", MaterialKind::Diffuse, read_diffuse},
    {"conductor", MaterialKind::Conductor, read_conductor},
    {"roughconductor", MaterialKind::Conductor, read_conductor},
    {"dielectric", MaterialKind::Dielectric, read_dielectric},
    {"roughdielectric", MaterialKind::Dielectric, read_dielectric},
    {"thindielectric", MaterialKind::ThinDielectric, read_dielectric},
    {"plastic", MaterialKind::Plastic, read_plastic},
    {"roughplastic", MaterialKind::Plastic, read_plastic},
    {"principled", MaterialKind::Disney, read_principled},
    {"principledthin", MaterialKind::Principled, read_principled_thin},
};

}  // namespace

Material read_leaf_bsdf(const Element& bsdf, Context& context) {
  Material material;
  material.two_sided = false;
  const auto* const reader = std::ranges::find(kBsdfReaders, bsdf.get_type(), &BsdfReader::type);
  if (reader == std::end(kBsdfReaders)) {
    context.warn_unsupported(bsdf, "using a diffuse surface");
    read_diffuse(bsdf, material, context);
    return material;
  }
  material.kind = reader->kind;
  reader->read(bsdf, material, context);
  if (reader->type.starts_with("rough")) read_roughness(bsdf, material, context);
  if (context.bsdf_sample_count == 0) remove_delta_lobes(material);
  return material;
}

}  // namespace tiletrace::mitsuba
