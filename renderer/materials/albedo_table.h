// The layout of the directional albedos that host/scene_build/albedo precomputes.
//
// A table has one row per roughness step, or a single row if the material's roughness is constant.
// A row holds one curve per channel. A curve holds uniformly spaced points on [0, 1], followed by
// its hemispherical mean.
#pragma once

#include "renderer/scene/material.h"

namespace tiletrace {

constexpr uint32_t kTableRowCount = 32;

// The interval of a uniform grid that contains a value, and the interpolation weight within it.
struct TableInterval {
  uint32_t index;
  float blend;
};

template <uint32_t PointCount>
TT_FUNC TableInterval find_interval(float x) {
  const float position = x * (PointCount - 1);
  const uint32_t index = min(static_cast<uint32_t>(position), PointCount - 2);
  return {index, min(position - static_cast<float>(index), 1.0F)};
}

// The offset of a row, and the interpolation weight of the next row.
struct TableRow {
  uint32_t start;
  float blend;
};

template <uint32_t PointCount, uint32_t ChannelCount>
struct AlbedoTable {
  static constexpr uint32_t kPointCount = PointCount;
  static constexpr uint32_t kChannelCount = ChannelCount;
  static constexpr uint32_t kCurveSize = PointCount + 1;
  static constexpr uint32_t kRowSize = kCurveSize * ChannelCount;
  static constexpr uint32_t kSize = kRowSize * kTableRowCount;

  // `roughness` is in [0, 1]. A table of one row is read at 0.
  static TT_FUNC TableRow find_row(uint32_t table, float roughness) {
    const auto [index, blend] = find_interval<kTableRowCount>(roughness);
    return {table + index * kRowSize, blend};
  }

  static TT_FUNC float evaluate(const float* tables, TableRow row, uint32_t channel, float x) {
    const auto [index, blend] = find_interval<PointCount>(x);
    const float* point = tables + (row.start + channel * kCurveSize + index);
    const float value = mix(point[0], point[1], blend);
    if (row.blend == 0) return value;
    return mix(value, mix(point[kRowSize], point[kRowSize + 1], blend), row.blend);
  }

  static TT_FUNC float get_mean(const float* tables, TableRow row, uint32_t channel) {
    const float* value = tables + (row.start + channel * kCurveSize + PointCount);
    return row.blend == 0 ? value[0] : mix(value[0], value[kRowSize], row.blend);
  }
};

// The transmittance of a rough dielectric coat, by cosine. Its mean entry is the internal diffuse
// reflectance. Rows are uniform in sqrt(alpha).
using PlasticTable = AlbedoTable<64, 1>;

// The other tables are indexed by sqrt(cosine), since albedos vary fastest at grazing angles. Their
// means are cosine-weighted.

// GGX reflection: the single-scattering energy loss with a Fresnel term of 1, and the albedo with a
// Fresnel term of schlick_weight.
using IsotropicGgxTable = AlbedoTable<32, 2>;
constexpr uint32_t kGgxLoss = 0;
constexpr uint32_t kGgxGrazing = 1;

using SheenTable = AlbedoTable<32, 1>;

// The single-scattering energy loss of rough glass with one IOR. A channel is a sum of these flags.
using IsotropicGlassTable = AlbedoTable<32, 4>;
constexpr uint32_t kGlassReflecting = 1;  // otherwise only total internal reflection remains
constexpr uint32_t kGlassInside = 2;

// Material-independent tables have fixed offsets. Material::table is the offset of the others.
constexpr uint32_t kGgxTableStart = 0;
constexpr uint32_t kSheenTableStart = IsotropicGgxTable::kSize;

}  // namespace tiletrace
