// The energy that a clear coat and sheen remove from the layers below them without reflecting it.
//
// For reciprocity, each layer attenuates by the larger of its albedos for wo and wi, but reflects
// only the albedo for wo. The difference is tabulated for a white material, and is returned by a
// diffuse-like lobe that is proportional to the loss of both directions.
//
// A table is a grid of cells over metallic, roughness and a layer's roughness. An axis whose input
// has no texture has only its first cell. A cell holds a curve for each side of solid glass.
#pragma once

#include "renderer/materials/clearcoat.h"
#include "renderer/materials/sheen.h"

namespace tiletrace {

using LayerLossCell = AlbedoTable<25, 2>;  // channel 1 is the inside
constexpr uint32_t kLayerLossStepCount = 16;
constexpr uint32_t kMetallicStride = LayerLossCell::kRowSize;
constexpr uint32_t kRoughnessStride = 2 * kMetallicStride;
constexpr uint32_t kLayerRoughnessStride = kLayerLossStepCount * kRoughnessStride;

// If true, the third axis is sheen_roughness, and otherwise clearcoat_roughness.
TT_FUNC bool has_varying_sheen_roughness(const Material& material) {
  return has_sheen(material) && material.sheen_roughness.texture != kInvalidIndex;
}

TT_FUNC bool has_varying_layer_roughness(const Material& material) {
  return has_varying_sheen_roughness(material) ||
         (has_coat(material) && material.clearcoat_roughness.texture != kInvalidIndex);
}

// The factor of the tabulated loss. The loss is linear in the weight of a single layer, which is
// tabulated at 1. Two layers are tabulated at their constant factors.
TT_FUNC float get_layer_loss_scale(const Material& material, float coat, float sheen) {
  if (!has_coat(material) || !has_sheen(material)) return max(coat, sheen);
  return min(coat / min(material.clearcoat.value, 1.0F),
             sheen / min(max_component(material.sheen_color.value), 1.0F));
}

TT_FUNC LayerLossLocation find_layer_loss_cell(const Material& material,
                                               const LayeredInputs& inputs) {
  const float layer_roughness =
      has_varying_sheen_roughness(material) ? inputs.sheen : inputs.coat_roughness;
  const TableInterval base = find_interval<kLayerLossStepCount>(
      material.roughness.texture != kInvalidIndex ? inputs.roughness : 0.0F);
  const TableInterval layer = find_interval<kLayerLossStepCount>(
      has_varying_layer_roughness(material) ? layer_roughness : 0.0F);
  return {material.layer_loss_table + base.index * kRoughnessStride +
              layer.index * kLayerRoughnessStride,
          {material.metallic.texture != kInvalidIndex ? inputs.metallic : 0.0F, base.blend,
           layer.blend}};
}

// `eta` is as in Bsdf.
TT_FUNC float get_critical_cosine(float eta) { return safe_sqrt(1.0F - eta * eta); }

// A curve's argument. Inside, the loss has a narrow peak next to the critical angle. That angle
// maps to 0.5, and the upper half is linear in the refracted cosine.
TT_FUNC float get_layer_loss_coordinate(float cosine, bool inside, float eta) {
  if (!inside) return sqrtf(cosine);
  const float critical = get_critical_cosine(eta);
  if (cosine < critical) return 0.5F * cosine / critical;
  const float refracted = safe_sqrt(1.0F - (1.0F - square(cosine)) / square(min(eta, 1.0F)));
  return fmaf(0.5F, refracted, 0.5F);
}

// Interpolates read(cell) between the cells around `location`.
template <class Read>
TT_FUNC float interpolate_layer_loss(LayerLossLocation location, const Read& read) {
  const Vec3 blend = location.blend;
  const uint32_t corner_count = blend.z > 0 ? 8 : (blend.y > 0 ? 4 : (blend.x > 0 ? 2 : 1));
  float sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1  // most materials have one corner
#endif
  for (uint32_t corner = 0; corner < corner_count; ++corner) {
    const uint32_t x = corner % 2;
    const uint32_t y = corner / 2 % 2;
    const uint32_t z = corner / 4;
    const float weight = (x != 0 ? blend.x : 1.0F - blend.x) * (y != 0 ? blend.y : 1.0F - blend.y) *
                         (z != 0 ? blend.z : 1.0F - blend.z);
    const uint32_t offset = x * kMetallicStride + y * kRoughnessStride + z * kLayerRoughnessStride;
    if (weight > 0) sum = fmaf(weight, read(TableRow{location.start + offset, 0}), sum);
  }
  return sum;
}

// Requires w.z > 0. The loss decreases toward grazing angles, so with a tilted coat the smaller
// cosine avoids a gain of energy.
TT_FUNC float get_layer_loss(const Bsdf& bsdf, const float* tables, Vec3 w) {
  const PrincipledTerms& terms = bsdf.principled;
  const float cosine = min(w.z, fabsf(dot(w, terms.coat.normal)));
  const float x = get_layer_loss_coordinate(cosine, bsdf.inside, bsdf.eta);
  return interpolate_layer_loss(terms.layer_loss_location, [&](TableRow cell) {
    return LayerLossCell::evaluate(tables, cell, bsdf.inside ? 1 : 0, x);
  });
}

TT_FUNC float get_mean_layer_loss(const Bsdf& bsdf, const float* tables) {
  return interpolate_layer_loss(bsdf.principled.layer_loss_location, [&](TableRow cell) {
    return LayerLossCell::get_mean(tables, cell, bsdf.inside ? 1 : 0);
  });
}

}  // namespace tiletrace
