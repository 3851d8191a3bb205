// All stages of a bounce in one function, for the GPU's megakernel.
#pragma once

#include "renderer/geometry/traversal.h"
#include "renderer/integrator/bounce.h"
#include "renderer/integrator/transmittance.h"

namespace tiletrace {

// Adds to `sample` in the same order as the wavefront kernels, so the sums are bitwise identical.
// Returns whether the path continues.
template <Features F, class BoxTest>
TT_FUNC bool trace_and_shade_bounce(const SceneView& scene, const PathSettings& settings,
                                    Path& path, const Sampler& sampler, Vec4& sample,
                                    uint32_t& ray_count, const CameraView* camera = nullptr) {
  const Hit hit = trace_ray<F, Query::Closest, BoxTest>(scene, {path.origin, path.direction});
  ScalarShader<F> shader(scene, hit, camera);
  Bounce bounce{};  // initialized for the same reason as ScalarShader's members
  integrate_bounce<F>(scene, settings, sampler, shader, path, bounce);
  sample = sample + bounce.emitted_radiance;
  ray_count += bounce.casts_shadow_ray ? 2 : 1;
  if (!bounce.casts_shadow_ray) return bounce.continues;
  const Hit occluder = trace_ray<F, Query::Any, BoxTest>(scene, bounce.shadow_ray);
  if ((F & kFeatureShadowTransmittance) != 0 &&
      needs_transmittance(occluder, bounce.shadow_media)) {
    const Vec3 transmittance =
        compute_transmittance<F, BoxTest>(scene, bounce.shadow_ray, bounce.shadow_media);
    sample = sample + with_w(bounce.unoccluded_radiance * transmittance, 0);
  } else if (occluder.primitive == kInvalidIndex) {
    sample = sample + with_w(bounce.unoccluded_radiance, 0);
  }
  return bounce.continues;
}

}  // namespace tiletrace
