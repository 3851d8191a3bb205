// Smooth or rough metal with a complex IOR: Mitsuba's "conductor" and "roughconductor".
#pragma once

#include "renderer/materials/lobes.h"

namespace tiletrace {

TT_FUNC void set_conductor(Bsdf& bsdf, Vec3 eta, Vec3 k) {
  bsdf.conductor = {eta, k};
  bsdf.probabilities.microfacet = 1;
  bsdf.albedo = bsdf.specular * fresnel_conductor(1.0F, eta, k);
}

}  // namespace tiletrace
