// Converts the materials, and derives the features that they need.
#include <algorithm>

#include "host/scene_build/albedo/tables.h"
#include "host/scene_build/build_stages.h"
#include "renderer/materials/bsdf.h"
#include "renderer/materials/shading_frame.h"

namespace tiletrace {
namespace {

Features get_bsdf_features(const Material& material) {
  if (material.kind == MaterialKind::Diffuse) return 0;
  if (material.kind < MaterialKind::Principled) return kFeatureAnalyticBsdfs;
  if (material.kind == MaterialKind::Unlit) return kFeaturePrincipledBsdf;
  constexpr Features kAllLobes = kFeatureAnalyticBsdfs | kFeaturePrincipledBsdf |
                                 kFeatureCoatSheenAndThinGlass | kFeatureSolidGlassAndAnisotropy;
  if (material.kind == MaterialKind::Disney) return kAllLobes | kFeatureDisneyBsdf;
  if (material.kind != MaterialKind::Principled) return kAllLobes | kFeatureMaterialMixtures;
  if (material.iridescence.value > 0 || has_diffuse_transmission(material)) {
    return kAllLobes | kFeatureIridescenceAndTranslucency;
  }
  if (is_refractive(material) || material.anisotropy.value > 0) return kAllLobes;
  const bool has_extra_lobes =
      has_coat(material) || has_sheen(material) || material.transmission.value > 0;
  return kFeaturePrincipledBsdf | (has_extra_lobes ? kFeatureCoatSheenAndThinGlass : 0);
}

Features get_features(const Material& material) {
  Features features = get_bsdf_features(material);
  if (material.alpha_mode == AlphaMode::NullScattering) features |= kFeatureAnalyticBsdfs;
  if (material.alpha_mode == AlphaMode::Cutout || material.alpha_mode == AlphaMode::Blend) {
    features |= kFeatureAlphaCutouts;
  }
  if (material.culls_back_faces) features |= kFeatureBackFaceCulling;
  if (material.has_wireframe) features |= kFeatureWireframe;
  if (needs_tangents(material)) features |= kFeatureTangentFrames;
  if (material.vertex_colors) features |= kFeatureVertexAttributes;
  if (max_component(material.absorption) > 0) features |= kFeatureAbsorption;
  return features;
}

// Resets inputs that have no effect, so that they do not select a slower kernel.
void remove_unused_inputs(Material& material) {
  const bool is_opaque = material.opacity.texture == kInvalidIndex && !material.vertex_colors &&
                         material.opacity.value >= 1 && material.alpha_cutoff <= 1;
  if (is_opaque) material.alpha_mode = AlphaMode::Opaque;
  if (material.roughness_v.value == material.roughness.value &&
      material.roughness_v.texture == material.roughness.texture) {
    material.roughness_v = {-1};
  }
}

}  // namespace

Features build_materials(const Scene& scene, TableCache& table_cache, SceneData& scene_data) {
  scene_data.materials = scene.materials;
  Features features = 0;
  for (Material& material : scene_data.materials) {
    remove_unused_inputs(material);
    features |= get_features(material);
  }
  scene_data.material_tables = build_material_tables(scene_data.materials, table_cache);
  build_media(scene_data);
  const bool is_transmissive =
      std::ranges::any_of(find_transmissive_materials(scene_data.materials), std::identity());
  scene_data.base_view.has_transmissive_surfaces = is_transmissive;
  return features | (is_transmissive ? kFeatureShadowTransmittance : 0);
}

}  // namespace tiletrace
