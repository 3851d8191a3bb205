// Albedos of anisotropic microfacet distributions, which also depend on the azimuth.
//
// A table has a cell for each step of roughness and of anisotropy, or a single cell where both
// are constant. A cell holds a grid of directions for each channel, followed by its mean.
#pragma once

#include "renderer/materials/albedo_table.h"

namespace tiletrace {

constexpr uint32_t kGridSide = 16;
constexpr uint32_t kGridPointCount = kGridSide * kGridSide;
constexpr uint32_t kCellsPerAxis = 9;

// Microfacet normals vary mostly by rotation about y, so the grid coordinates are the cosine of the
// angle around y and the sine of the angle from y. Square roots add resolution at grazing angles.
TT_FUNC Vec2 get_grid_coordinates(Vec3 w) {
  const float sine = sqrtf(max(fmaf(w.x, w.x, w.z * w.z), 1e-20F));
  return {sqrtf(fabsf(w.z) / sine), sqrtf(sine)};
}

// An interpolated row of an isotropic table, or an interpolated cell of an anisotropic one.
struct MicrofacetTableRow {
  TableRow row;
  float anisotropy_blend;
  bool anisotropic;
};

// Reads either `Isotropic` or the anisotropic table with the same channels.
template <class Isotropic>
struct MicrofacetTable {
  static constexpr uint32_t kChannelCount = Isotropic::kChannelCount;
  static constexpr uint32_t kChannelSize = kGridPointCount + 1;
  static constexpr uint32_t kCellSize = kChannelSize * kChannelCount;
  static constexpr uint32_t kSize = kCellSize * kCellsPerAxis * kCellsPerAxis;

  static TT_FUNC MicrofacetTableRow find_isotropic_row(uint32_t table, float roughness) {
    return {Isotropic::find_row(table, roughness), 0, false};
  }

  // A table of one cell is read at (0, 0).
  static TT_FUNC MicrofacetTableRow find_cell(uint32_t table, float roughness, float anisotropy) {
    const TableInterval x = find_interval<kCellsPerAxis>(roughness);
    const TableInterval y = find_interval<kCellsPerAxis>(anisotropy);
    return {{table + (y.index * kCellsPerAxis + x.index) * kCellSize, x.blend}, y.blend, true};
  }

  static TT_FUNC float evaluate(const float* tables, MicrofacetTableRow location, uint32_t channel,
                                Vec3 w) {
    if (!location.anisotropic) {
      return Isotropic::evaluate(tables, location.row, channel, sqrtf(fabsf(w.z)));
    }
    const Vec2 grid = get_grid_coordinates(w);
    const TableInterval x = find_interval<kGridSide>(grid.x);
    const TableInterval y = find_interval<kGridSide>(grid.y);
    return interpolate_cells(tables, location, channel, [&](const float* points) {
      const float* point = points + (y.index * kGridSide + x.index);
      return mix(mix(point[0], point[1], x.blend),
                 mix(point[kGridSide], point[kGridSide + 1], x.blend), y.blend);
    });
  }

  static TT_FUNC float get_mean(const float* tables, MicrofacetTableRow location,
                                uint32_t channel) {
    if (!location.anisotropic) return Isotropic::get_mean(tables, location.row, channel);
    return interpolate_cells(tables, location, channel,
                             [](const float* points) { return points[kGridPointCount]; });
  }

 private:
  template <class Read>
  static TT_FUNC float interpolate_cells(const float* tables, MicrofacetTableRow location,
                                         uint32_t channel, const Read& read) {
    const uint32_t corner_count =
        location.anisotropy_blend > 0 ? 4 : (location.row.blend > 0 ? 2 : 1);
    float sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1  // this rare path is inlined many times
#endif
    for (uint32_t corner = 0; corner < corner_count; ++corner) {
      const uint32_t dx = corner % 2;
      const uint32_t dy = corner / 2;
      const float weight = (dx != 0 ? location.row.blend : 1.0F - location.row.blend) *
                           (dy != 0 ? location.anisotropy_blend : 1.0F - location.anisotropy_blend);
      const uint32_t start = location.row.start + (dy * kCellsPerAxis + dx) * kCellSize;
      sum = fmaf(weight, read(tables + (start + channel * kChannelSize)), sum);
    }
    return sum;
  }
};

using GgxAlbedoTable = MicrofacetTable<IsotropicGgxTable>;
using GlassLossTable = MicrofacetTable<IsotropicGlassTable>;

// If true, Material::table holds an anisotropic GGX table, then a glass table if it is refractive.
TT_FUNC bool has_anisotropic_table(const Material& material) {
  return material.kind == MaterialKind::Principled && material.anisotropy.value > 0;
}

// If true, Material::table has all rows or cells instead of one.
TT_FUNC bool has_varying_roughness(const Material& material) {
  return material.roughness.texture != kInvalidIndex ||
         (has_anisotropic_table(material) && material.anisotropy.texture != kInvalidIndex);
}

}  // namespace tiletrace
