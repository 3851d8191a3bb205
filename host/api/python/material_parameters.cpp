#include "host/api/python/material_parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/api/conversions.h"
#include "host/support/error.h"
#include "host/support/text.h"

namespace tiletrace::python {
namespace {

using enum MaterialKind;

template <class... Kinds>
constexpr uint32_t make_kind_mask(Kinds... kinds) {
  return ((1U << static_cast<uint32_t>(kinds)) | ...);
}

// A diffuse material becomes principled when it gets one of the parameters of these kinds.
constexpr uint32_t kGltfKinds = make_kind_mask(Diffuse, Principled);
constexpr uint32_t kLayeredKinds = kGltfKinds | make_kind_mask(Disney);
// Their roughness is stored as the microfacet alpha, which is its square.
constexpr uint32_t kAlphaKinds = make_kind_mask(Conductor, Dielectric, Plastic);
constexpr uint32_t kAllKinds = ~0U;
constexpr uint32_t kColoredKinds = ~make_kind_mask(Blend, FrontAndBack);

// A parameter has a color or a scalar input, except that `ior` has neither.
struct Parameter {
  std::string_view name;
  uint32_t kinds;
  ColorInput Material::*color = nullptr;
  ScalarInput Material::*scalar = nullptr;
  float min_value = 0;
  float max_value = 1;
};

// The first row with the name and the material's kind applies.
constexpr Parameter kParameters[] = {
    {"base_color", make_kind_mask(Conductor), &Material::specular_color},
    {"base_color", kColoredKinds, &Material::color},
    {"emission", kAllKinds, &Material::emission, nullptr, 0, 1e9F},
    {"roughness", kLayeredKinds | kAlphaKinds, nullptr, &Material::roughness},
    {"metallic", kLayeredKinds, nullptr, &Material::metallic},
    {"specular", kGltfKinds, nullptr, &Material::specular},
    {"transmission", kLayeredKinds, nullptr, &Material::transmission},
    {"ior", kLayeredKinds | make_kind_mask(Dielectric, ThinDielectric, Plastic), nullptr, nullptr,
     1, 10},
    {"opacity", kAllKinds, nullptr, &Material::opacity},
    {"clearcoat", kLayeredKinds, nullptr, &Material::clearcoat},
    {"clearcoat_roughness", kGltfKinds, nullptr, &Material::clearcoat_roughness},
    {"sheen_color", kGltfKinds, &Material::sheen_color},
    {"sheen_roughness", kGltfKinds, nullptr, &Material::sheen_roughness},
    {"normal_map", kAllKinds, nullptr, &Material::normal_map, 0, 100},
};

bool has_kind(uint32_t kinds, const Material& material) {
  return (kinds & make_kind_mask(material.kind)) != 0;
}

// Makes a diffuse material principled if only that kind reads the parameter.
const Parameter& select_parameter(Material& material, const std::string& material_name,
                                  std::string_view name) {
  const auto* parameter = std::ranges::find_if(kParameters, [&](const Parameter& row) {
    return row.name == name && has_kind(row.kinds, material);
  });
  if (parameter == std::end(kParameters)) {
    throw UsageError(fmt::format(
        "the type of material {} has no parameter {}; assign a material from add_material instead",
        quote_excerpt(material_name), name));
  }
  if (material.kind == Diffuse && (parameter->kinds & make_kind_mask(Unlit)) == 0) {
    material.kind = Principled;
    material.roughness = {1};
    material.thin = false;
  }
  return *parameter;
}

bool is_stored_as_alpha(const Parameter& parameter, const Material& material) {
  return parameter.scalar == &Material::roughness && has_kind(kAlphaKinds, material);
}

// Null for a parameter that cannot have a texture.
uint32_t* find_texture(const Parameter& parameter, Material& material) {
  if (parameter.color != nullptr) return &(material.*parameter.color).texture;
  return parameter.scalar != nullptr ? &(material.*parameter.scalar).texture : nullptr;
}

void set_factor(const Parameter& parameter, Material& material, Vec3 factor) {
  for (const float value : {factor.x, factor.y, factor.z}) {
    check_range(value, parameter.name, parameter.min_value, parameter.max_value);
  }
  if (parameter.color != nullptr) {
    (material.*parameter.color).value = factor;
  } else if (is_stored_as_alpha(parameter, material)) {
    material.roughness.value = square(factor.x);
    material.roughness_v = Material{}.roughness_v;
  } else {
    (parameter.scalar != nullptr ? (material.*parameter.scalar).value : material.ior) = factor.x;
  }
}

void prepare_image(const Parameter& parameter, Material& material, Bitmap& image) {
  if (find_texture(parameter, material) == nullptr || is_stored_as_alpha(parameter, material)) {
    throw UsageError(fmt::format("{} must be a number for this material", parameter.name));
  }
  const float max_value = parameter.scalar != nullptr ? 1 : parameter.max_value;
  for (const Vec4 texel : image.floats) {
    check_range(max_component(xyz(texel)), parameter.name, 0, max_value);
  }
  image.is_linear = image.bytes.empty() || parameter.color == nullptr;
}

}  // namespace

std::vector<std::pair<std::string_view, uint32_t>> list_material_parameters() {
  std::vector<std::pair<std::string_view, uint32_t>> parameters;
  for (const Parameter& row : kParameters) {
    parameters.emplace_back(row.name, row.color != nullptr ? 3 : 1);
  }
  return parameters;
}

Vec3 get_material_factor(Material material, const std::string& material_name,
                         std::string_view parameter_name) {
  const Parameter& parameter = select_parameter(material, material_name, parameter_name);
  if (parameter.color != nullptr) return (material.*parameter.color).value;
  const float value =
      parameter.scalar != nullptr ? (material.*parameter.scalar).value : material.ior;
  return splat(is_stored_as_alpha(parameter, material) ? std::sqrt(value) : value);
}

void store_material(SceneEditor& editor, const std::string& name, Material material,
                    std::span<ParameterValue> values, bool keeps_textures) {
  for (ParameterValue& value : values) {
    const Parameter& parameter = select_parameter(material, name, value.name);
    set_factor(parameter, material, value.factor);
    if (value.image) prepare_image(parameter, material, *value.image);
    const bool is_translucent =
        parameter.scalar == &Material::opacity && (value.image || value.factor.x < 1);
    if (is_translucent && material.alpha_mode == AlphaMode::Opaque) {
      material.alpha_mode = AlphaMode::Blend;
    }
  }
  const uint32_t index = editor.set_material(name, material);
  for (ParameterValue& value : values) {
    uint32_t* texture = find_texture(select_parameter(material, name, value.name), material);
    if (value.image) {
      *texture = editor.store_texture(index, value.name, *texture, std::move(*value.image));
    } else if (texture != nullptr && !keeps_textures) {
      *texture = kInvalidIndex;
    }
  }
  editor.set_material(name, material);
}

}  // namespace tiletrace::python
