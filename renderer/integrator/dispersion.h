// Dispersion in an RGB renderer: a path keeps one channel, with a wavelength in that channel's
// band.
#pragma once

#include "renderer/integrator/path.h"
#include "renderer/sampling/warp.h"
#include "renderer/scene/material.h"

namespace tiletrace {

// Reduces the throughput to one channel, which later calls select again, and returns the factor of
// the material's IOR. `u_band` must be the same at every vertex of the path.
TT_FUNC float sample_dispersion(const Material& material, Vec3& throughput, float u_channel,
                                float u_band) {
  const float total = throughput.x + throughput.y + throughput.z;
  float wavelength = 0;  // in nanometers
  if (sample_bernoulli(throughput.x / total, u_channel)) {
    throughput = {total, 0, 0};
    wavelength = mix(580.0F, 680.0F, u_band);
  } else if (sample_bernoulli(throughput.y / (throughput.y + throughput.z), u_channel)) {
    throughput = {0, total, 0};
    wavelength = mix(500.0F, 580.0F, u_band);
  } else {
    throughput = {0, 0, total};
    wavelength = mix(430.0F, 500.0F, u_band);
  }
  // Cauchy's equation, with the constants of KHR_materials_dispersion.
  const float change =
      (material.ior - 1) * (material.dispersion / 20) * (523655.0F / square(wavelength) - 1.5168F);
  return max(material.ior + change, 1.0F) / material.ior;
}

}  // namespace tiletrace
