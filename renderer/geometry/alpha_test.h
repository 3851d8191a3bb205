// Stochastic alpha testing and transmissive surfaces during traversal.
#pragma once

#include "renderer/geometry/intersect.h"
#include "renderer/textures/material_inputs.h"

namespace tiletrace {

// A ray is a function of the seed, pixel, sample and bounce, so its hash can seed alpha tests.
TT_FUNC uint32_t hash_ray(const ShearedRay& ray) {
  return hash(hash(float_as_uint(ray.slope_x), float_as_uint(ray.origin.x)),
              hash(float_as_uint(ray.slope_y), float_as_uint(ray.origin.y)));
}

// Deterministic for a ray and a triangle, because spatial splits put a triangle in several leaves,
// and independent between instances.
template <Features F>
TT_FUNC bool passes_alpha_test(const SceneView& scene, PrimitiveKind kind, uint32_t primitive,
                               uint32_t instance, Vec2 barycentrics, const ShearedRay& ray) {
  if ((F & kFeatureAlphaCutouts) == 0 || kind != PrimitiveKind::CutoutTriangle) return true;
  const Primitive& triangle = scene.primitives[primitive];
  const uint32_t index = get_geometry_index(triangle);
  const auto inputs = get_triangle_inputs<kAllFeatures>(scene, index, barycentrics);
  uint32_t id = index;
  if ((F & kFeatureInstances) != 0 && instance != kInvalidIndex) {
    id = hash(index - scene.instances[instance].first_triangle, scene.instances[instance].object);
  }
  return to_unit_float(hash(hash_ray(ray), id)) <
         inputs.get_opacity(scene.materials[get_material_index(triangle)]);
}

// Hit::primitive of an unoccluded shadow ray that crosses a transmissive surface.
constexpr uint32_t kCrossedPrimitive = kInvalidIndex - 1;

template <Features F, Query kQuery>
TT_FUNC bool is_crossed_by_shadow_ray(const SceneView& scene, uint32_t primitive) {
  return (F & kFeatureShadowTransmittance) != 0 && kQuery == Query::Any &&
         is_transmissive(scene.primitives[primitive]);
}

}  // namespace tiletrace
