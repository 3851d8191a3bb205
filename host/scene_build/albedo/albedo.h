// Directional albedos by numerical integration, for a direction `wo` in the upper hemisphere.
#pragma once

#include <array>

#include "renderer/materials/microfacet.h"

namespace tiletrace {

struct DielectricAlbedo {
  float reflected;
  float transmitted;
};

// A rough dielectric with Mitsuba's uncorrelated masking-shadowing term.
DielectricAlbedo integrate_dielectric(MicrofacetDistribution microfacet, float eta, Vec3 wo);

// These return the channels of IsotropicGgxTable, IsotropicGlassTable and SheenTable.
std::array<float, 2> integrate_ggx(MicrofacetDistribution microfacet, Vec3 wo);
std::array<float, 4> integrate_glass_loss(MicrofacetDistribution microfacet, float ior, Vec3 wo);
std::array<float, 1> integrate_sheen(float roughness, Vec3 wo);

}  // namespace tiletrace
