// glTF's sheen: the "Charlie" distribution (Estevez and Kulla 2017) with Neubelt and Pettineo's
// visibility term.
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

// Below this roughness, the lobe is too narrow to tabulate or sample.
constexpr float kMinSheenRoughness = 4.0F / (kTableRowCount - 1);

TT_FUNC bool has_sheen(const Material& material) {
  return material.kind == MaterialKind::Principled && max_component(material.sheen_color.value) > 0;
}

// f * cos wi of white sheen. Its albedo exceeds 1 at grazing angles.
TT_FUNC float evaluate_sheen(float roughness, float cos_out, float cos_in, Vec3 half) {
  const float exponent = 1.0F / square(roughness);
  const float sin_squared = clamp(fmaf(half.x, half.x, half.y * half.y), 1e-20F, 1.0F);
  const float ndf = (2.0F + exponent) * exp2f(0.5F * exponent * log2f(sin_squared));
  return ndf * cos_in * (kInvPi / 8) / fmaf(-cos_out, cos_in, cos_out + cos_in);
}

TT_FUNC float get_sheen_albedo(const float* tables, float roughness, float cosine) {
  return SheenTable::evaluate(tables, SheenTable::find_row(kSheenTableStart, roughness), 0,
                              sqrtf(cosine));
}

TT_FUNC SheenLayer make_sheen(const float* tables, Vec3 color, float roughness, Vec3 wo) {
  SheenLayer sheen{color, max(roughness, kMinSheenRoughness), 0};
  if (max_component(color) > 0) sheen.albedo = get_sheen_albedo(tables, sheen.roughness, wo.z);
  return sheen;
}

TT_FUNC float get_max_sheen_albedo(const SheenLayer& sheen, const float* tables, Vec3 wi) {
  return max(sheen.albedo, get_sheen_albedo(tables, sheen.roughness, fabsf(wi.z)));
}

TT_FUNC float get_sheen_transmittance(const SheenLayer& sheen, float albedo) {
  return fmaf(-max_component(sheen.color), min(albedo, 1.0F), 1.0F);
}

// Layers sheen over `base`. Both are scaled using the larger of the two directions' albedos, which
// keeps the sum reciprocal and energy conserving.
TT_FUNC Vec3 add_sheen(const SheenLayer& sheen, const float* tables, Vec3 wo, Vec3 wi, Vec3 half,
                       Vec3 base) {
  const float albedo = get_max_sheen_albedo(sheen, tables, wi);
  const Vec3 attenuated = base * get_sheen_transmittance(sheen, albedo);
  if (wi.z < 0) return attenuated;
  const float lobe = evaluate_sheen(sheen.roughness, wo.z, wi.z, half);
  return madd(sheen.color, lobe / max(albedo, 1.0F), attenuated);
}

}  // namespace tiletrace
