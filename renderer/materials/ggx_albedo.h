// The directional albedo of GGX with Schlick's Fresnel term, from two tabulated components.
#pragma once

#include "renderer/materials/anisotropic_table.h"

namespace tiletrace {

// The channels of IsotropicGgxTable, for one direction or as means.
struct GgxAlbedo {
  float loss;
  float grazing;
};

TT_FUNC GgxAlbedo get_ggx_albedo(const float* tables, MicrofacetTableRow row, Vec3 w) {
  return {GgxAlbedoTable::evaluate(tables, row, kGgxLoss, w),
          GgxAlbedoTable::evaluate(tables, row, kGgxGrazing, w)};
}

TT_FUNC GgxAlbedo get_mean_ggx_albedo(const float* tables, MicrofacetTableRow row) {
  return {GgxAlbedoTable::get_mean(tables, row, kGgxLoss),
          GgxAlbedoTable::get_mean(tables, row, kGgxGrazing)};
}

// `normal` and `grazing` are the reflectances F0 and F90.
TT_FUNC float get_schlick_albedo(GgxAlbedo albedo, float normal, float grazing) {
  return fmaf(grazing - normal, albedo.grazing, fmaf(-normal, albedo.loss, normal));
}

}  // namespace tiletrace
