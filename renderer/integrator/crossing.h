// Surfaces that a path crosses in a straight line, without a bounce.
#pragma once

#include "renderer/integrator/background.h"
#include "renderer/integrator/vertex.h"
#include "renderer/materials/straight_transmission.h"

namespace tiletrace {

// Thin glass up to this roughness, which blurs by about 2 degrees, casts the shadow of smooth
// glass. No light sample could find a small light through so narrow a lobe.
constexpr float kMaxStraightRoughness = 0.15F;

TT_FUNC bool is_thin_glass(const Material& material) {
  return !material.blocks_shadow_rays && (material.kind == MaterialKind::ThinDielectric ||
                                          (material.kind == MaterialKind::Principled &&
                                           material.thin && material.transmission.value > 0));
}

// Whether the material itself may transmit shadow rays. A mixture also may through its components.
TT_FUNC bool transmits_shadow_rays(const Material& material) {
  const bool may_be_smooth = material.kind == MaterialKind::ThinDielectric ||
                             material.roughness.value <= kMaxStraightRoughness ||
                             material.roughness.texture != kInvalidIndex;
  return material.is_camera_only || (is_thin_glass(material) && may_be_smooth) ||
         (material.alpha_mode == AlphaMode::NullScattering && !material.blocks_shadow_rays);
}

template <Features F>
TT_FUNC bool is_smooth_thin_glass(const Vertex<F>& vertex) {
  const Bsdf& bsdf = vertex.bsdf;
  return vertex.surface.is_transmissive && is_thin_glass(vertex.material) &&
         (bsdf.delta || bsdf.microfacet.alpha_y <= roughness_to_alpha(kMaxStraightRoughness));
}

// Whether the surface does not exist for this path.
template <Features F>
TT_FUNC bool is_invisible(const Material& material, const Path& path, Vec3 normal) {
  if (!has_flag(path, kPathCameraRay))
    return (F & kFeatureShadowTransmittance) != 0 && material.is_camera_only;
  return (F & kFeatureBackFaceCulling) != 0 && material.culls_back_faces &&
         (material.is_hidden_from_camera || dot(path.direction, normal) > 0);
}

// Moves the path's origin past a surface. Returns false if the path has too many crossings.
template <Features F>
TT_FUNC bool cross_surface(Path& path, const SurfacePoint<float>& surface, bool is_bounce) {
  const float distance = length(surface.position - path.origin);
  if (has_flag(path, kPathCameraRay)) path.clip_distance -= distance;
  path.origin = offset_ray_origin(surface, path.direction, path.direction, true);
  ++path.segment_index;
  if (is_bounce) {
    path.flags |= kPathSkipMis;  // the surface blocks shadow rays
    return true;
  }
  if ((F & kFeatureShadowTransmittance) != 0 && !has_flag(path, kPathSkipMis)) {
    path.crossed_distance = get_crossed_distance<F>(path) + distance;
    path.flags |= kPathCrossed;
  }
  return ++path.crossing_count <= kMaxCrossingCount;
}

// Selects between crossing smooth thin glass, as the previous vertex's shadow ray did, and the
// other lobes. Returns true for the former, and otherwise removes that lobe from the vertex.
template <Features F>
TT_FUNC bool sample_glass_crossing(const SceneView& scene, Path& path, Vertex<F>& vertex,
                                   const Sampler& sampler) {
  // Where no shadow ray competes, as for a camera ray, a rough lobe keeps its blur.
  const bool keeps_blur = has_flag(path, kPathSkipMis) && !vertex.bsdf.delta;
  if (!is_smooth_thin_glass(vertex) || keeps_blur) return false;
  const Bsdf& bsdf = vertex.bsdf;
  const float reflectance = evaluate_interface_fresnel<F>(bsdf, fabsf(vertex.wo.z)).reflectance;
  const float probability =
      bsdf.probabilities.microfacet * get_transmission_probability(bsdf, reflectance);
  // The second components of consecutive Layers pairs are correlated, so they cannot be used here.
  const uint32_t dimension = get_dimension(path.segment_index, BounceDimension::Layers);
  if (sampler.get_independent_1d(dimension) < probability) {
    path.throughput *= get_straight_transmittance<F>(bsdf, vertex.wo) / probability;
    if ((F & kFeatureFloorAndBackground) != 0 && scene.background.is_visible_through_glass &&
        has_flag(path, kPathCameraRay)) {
      mark_as_seeing_background(path);
    }
    path.flags &= ~kPathCameraRay;
    return true;
  }
  path.throughput = path.throughput / (1.0F - probability);
  remove_straight_transmission<F>(vertex.bsdf);
  return false;
}

}  // namespace tiletrace
