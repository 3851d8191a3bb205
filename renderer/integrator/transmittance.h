// The transmittance of a shadow ray through thin glass, masks and media.
//
// Traversal only finds whether anything opaque blocks the ray, and whether it crosses a
// transmissive surface. The few rays that need it then visit those surfaces from near to far, so
// the result is independent of the BVH.
#pragma once

#include "renderer/geometry/traversal.h"
#include "renderer/integrator/crossing.h"

namespace tiletrace {

// `u` selects among the components of a mask or a mixture.
TT_FUNC Vec3 sample_surface_transmittance(const SceneView& scene, const Hit& hit,
                                          SurfaceInteraction<kAllFeatures>& surface, Vec3 direction,
                                          float u) {
  const Material& outer = scene.materials[surface.material];
  if (outer.is_camera_only) return splat(1);
  const Material* material =
      select_material(scene, hit, surface, -direction, ConstantSampler{u}, 0);
  if (material == nullptr) return splat(1);
  const Vertex<kAllFeatures> vertex = make_vertex(scene, hit, surface, *material, direction);
  const Vec3 transmittance = is_smooth_thin_glass(vertex)
                                 ? get_straight_transmittance<kAllFeatures>(vertex.bsdf, vertex.wo)
                                 : splat(0);
  if (outer.alpha_mode == AlphaMode::NullScattering) return transmittance;
  return mix(splat(1), transmittance, surface.inputs.get_opacity(outer));
}

// `ray` must be unoccluded, and start in the medium stack `media`.
template <Features F, class BoxTest>
TT_FUNC Vec3 compute_transmittance(const SceneView& scene, Ray ray, uint32_t media) {
  constexpr Features kTraversal = F & kTraversalFeatures & ~kFeatureAlphaCutouts;
  const bool is_distant = ray.t_max >= kLargeFloat;
  const Vec3 target = ray.origin + ray.direction;
  const uint32_t seed = hash(hash(float_as_uint(ray.origin.x), float_as_uint(ray.direction.x)),
                             hash(float_as_uint(ray.origin.y), float_as_uint(ray.direction.y)));
  Vec3 transmittance = splat(1);
  for (uint32_t i = 0; i <= kMaxCrossingCount && max_component(transmittance) > 0; ++i) {
    const Hit hit = trace_ray<kTraversal, Query::Closest, BoxTest>(scene, ray);
    if (hit.primitive == kInvalidIndex) {
      if (!is_distant)
        apply_absorption<kAllFeatures>(scene, media, length(ray.direction), transmittance);
      return transmittance;
    }
    auto surface = compute_surface_interaction<kAllFeatures>(scene, ray, hit);
    const Vec3 direction = normalize(ray.direction);
    apply_absorption<kAllFeatures>(scene, media, length(surface.position - ray.origin),
                                   transmittance);
    // Any other surface is a cutout whose alpha test has already let the ray pass.
    if (surface.is_transmissive) {
      const float u = to_unit_float(hash(seed, i));
      transmittance *= sample_surface_transmittance(scene, hit, surface, direction, u);
      media = cross_medium_boundary<kAllFeatures>(scene, scene.materials[surface.material], media,
                                                  dot(direction, surface.normal) < 0);
    }
    ray.origin = offset_ray_origin(surface, direction, direction, true);
    if (!is_distant) ray.direction = target - ray.origin;
    if (dot(ray.direction, direction) <= 0) return transmittance;
  }
  return splat(0);
}

// Whether a shadow ray with this result of traversal needs compute_transmittance.
TT_FUNC bool needs_transmittance(const Hit& hit, uint32_t media) {
  return hit.primitive == kCrossedPrimitive || (hit.primitive == kInvalidIndex && media != 0);
}

}  // namespace tiletrace
