#include "host/import/mitsuba/bsdfs.h"

#include "host/scene/names.h"

namespace tiletrace::mitsuba {
namespace {

constexpr uint32_t kMaxBsdfDepth = 32;

Material make_diffuse(float reflectance) {
  Material material;
  material.color = {splat(reflectance)};
  material.two_sided = false;
  return material;
}

// Whether Mitsuba's paths can enter the interior through the material, while ours cannot.
bool ignores_interior(const Material& material) {
  return material.kind == MaterialKind::ThinDielectric ||
         material.kind == MaterialKind::Principled || material.kind == MaterialKind::Blend;
}

std::vector<const Element*> get_nested_bsdfs(const Element& wrapper, size_t count) {
  std::vector<const Element*> nested = wrapper.find_objects("bsdf");
  if (nested.size() == count) return nested;
  wrapper.throw_error("{} needs {} <bsdf>, but has {}", wrapper.format_label(), count,
                      nested.size());
}

// The BSDF's id. The fallback is the name of the only BSDF that it wraps, or its plugin type.
std::string get_material_name(const Element* bsdf) {
  if (bsdf == nullptr) return {};
  if (const std::string* id = bsdf->find_attribute("id")) return *id;
  std::vector<const Element*> nested;
  for (const Element& child : bsdf->children) {
    const Element* element = child.target != nullptr ? child.target : &child;
    if (element->tag == "bsdf") nested.push_back(element);
  }
  if (nested.size() == 1) return make_fallback_name(get_material_name(nested[0]));
  const std::string* type = bsdf->find_attribute("type");
  return type != nullptr ? make_fallback_name(*type) : std::string();
}

}  // namespace

uint32_t MaterialReader::add_shape_material(const Element& shape) {
  const Element* bsdf = shape.find_object("bsdf");
  const Element* emitter = shape.find_object("emitter");
  const Element* interior = shape.find_parameter("interior");
  if (emitter == nullptr && interior == nullptr) return get_material_index({bsdf, false});

  // An emitter with no BSDF of its own reflects nothing.
  Material material =
      bsdf == nullptr && emitter != nullptr ? make_diffuse(0) : read_bsdf({bsdf, false});
  if (emitter != nullptr && emitter->get_type() == "area") {
    material.emission =
        read_color_input(*emitter, "radiance", splat(1), context_, SpectrumKind::Emission);
    read_sampling_weight(*emitter, context_);
  } else if (emitter != nullptr) {
    context_.warn_unsupported(*emitter, "the shape emits no light");
  }
  if (interior != nullptr) material.absorption = read_absorption(*interior, context_);
  if (max_component(material.absorption) > 0 && ignores_interior(material)) {
    context_.add_warning(*interior,
                         "the medium is ignored for light that a thin or blended BSDF "
                         "transmits; use a dielectric or null BSDF");
  }
  const bool is_only_emitter = bsdf == nullptr && emitter != nullptr;
  return add_material(material,
                      make_fallback_name(is_only_emitter ? "emitter" : get_material_name(bsdf)));
}

uint32_t MaterialReader::add_material(const Material& material, std::string name) {
  context_.scene.material_names.push_back(std::move(name));
  context_.scene.materials.push_back(material);
  return uint32_t(context_.scene.materials.size() - 1);
}

uint32_t MaterialReader::get_material_index(Key key) {
  const auto found = indices_.find(key);
  if (found != indices_.end()) return found->second;
  return indices_[key] = add_material(read_bsdf(key), get_material_name(key.first));
}

Material MaterialReader::read_bsdf(Key key) {
  const auto [bsdf, two_sided] = key;
  if (bsdf == nullptr) return make_diffuse(0.5F);
  const auto found = materials_.find(key);
  if (found != materials_.end()) return found->second;
  if (++depth_ > kMaxBsdfDepth)
    bsdf->throw_error("BSDFs form a cycle or exceed the nesting limit of {}", kMaxBsdfDepth);
  std::vector<std::string>& names = context_.scene.material_names;
  const size_t first_component = names.size();
  Material material = read_uncached(*bsdf, two_sided);
  --depth_;
  // The components that make_blend adds have no element of their own.
  for (size_t i = first_component; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = make_fallback_name(get_material_name(bsdf) + "_component");
  }
  material.two_sided |= two_sided;
  return materials_[key] = material;
}

Material MaterialReader::read_uncached(const Element& bsdf, bool two_sided) {
  const std::string& type = bsdf.get_type();
  if (type == "twosided") {
    if (bsdf.find_objects("bsdf").size() < 2)
      return read_bsdf({get_nested_bsdfs(bsdf, 1)[0], true});
    return read_bsdf_pair(MaterialKind::FrontAndBack, bsdf, true);
  }
  if (type == "mask") {
    const ScalarInput opacity = read_scalar_input(bsdf.find_parameter("opacity"), 0.5F, context_);
    return apply_mask(read_bsdf({get_nested_bsdfs(bsdf, 1)[0], two_sided}), opacity);
  }
  if (type == "blendbsdf") {
    const ScalarInput weight = read_scalar_input(&bsdf.get_parameter("weight"), 0.5F, context_);
    Material material = read_bsdf_pair(MaterialKind::Blend, bsdf, two_sided);
    material.blend = {saturate(weight.value), weight.texture};
    return material;
  }
  if (type == "null") return apply_mask(make_diffuse(0), {0});
  if (type == "bumpmap" || type == "normalmap") return read_bump_or_normal_map(bsdf, two_sided);
  return read_leaf_bsdf(bsdf, context_);
}

Material MaterialReader::apply_mask(Material material, ScalarInput opacity) {
  if (context_.bsdf_sample_count == 0) return make_blend(make_diffuse(0), material, opacity);
  // A material has one opacity texture, so a second one needs a mixture around it.
  if (opacity.texture != kInvalidIndex && material.opacity.texture != kInvalidIndex)
    material = make_blend(material, make_diffuse(0), {0});
  material.opacity.value *= saturate(opacity.value);
  if (opacity.texture != kInvalidIndex) material.opacity.texture = opacity.texture;
  material.alpha_mode = AlphaMode::NullScattering;
  return material;
}

Material MaterialReader::read_bsdf_pair(MaterialKind kind, const Element& bsdf, bool two_sided) {
  Material material;
  material.kind = kind;
  material.first = get_material_index({get_nested_bsdfs(bsdf, 2)[0], two_sided});
  material.second = get_material_index({get_nested_bsdfs(bsdf, 2)[1], two_sided});
  return material;
}

Material MaterialReader::make_blend(const Material& first, const Material& second,
                                    ScalarInput weight) {
  Material material;
  material.kind = MaterialKind::Blend;
  material.first = add_material(first);
  material.second = add_material(second);
  material.blend = weight;
  return material;
}

Material MaterialReader::read_bump_or_normal_map(const Element& bsdf, bool two_sided) {
  Material material = read_bsdf({get_nested_bsdfs(bsdf, 1)[0], two_sided});
  const Element* map = bsdf.find_object("texture");
  if (map == nullptr) bsdf.throw_error("{} needs a <texture>", bsdf.format_label());
  for (const std::string_view key : {"flip_invalid_normals", "use_shadowing_function"}) {
    if (!bsdf.get_boolean(key, true))
      context_.warn_unsupported(bsdf.get_parameter(key), "using true");
  }
  const bool is_bump_map = bsdf.get_type() == "bumpmap";
  const ScalarInput input{is_bump_map ? bsdf.get_number("scale", 1) : 1,
                          read_texture(*map, context_)};
  if (input.texture == kInvalidIndex) return material;
  // In Mitsuba, a height field with the nearest filter has no gradient.
  if (is_bump_map && context_.scene.textures[input.texture].nearest) return material;
  // A mixture's map applies before those of its components.
  if (material.bump_map.texture != kInvalidIndex || material.normal_map.texture != kInvalidIndex)
    material = make_blend(material, make_diffuse(0), {0});
  (is_bump_map ? material.bump_map : material.normal_map) = input;
  return material;
}

}  // namespace tiletrace::mitsuba
