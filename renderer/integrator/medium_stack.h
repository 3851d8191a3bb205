// The media that contain a path. The stack is one word of SceneView::medium_index_bits per entry,
// with the innermost medium in the lowest bits. A push onto a full stack drops the outermost one.
#pragma once

#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"

namespace tiletrace {

template <class Stack>
TT_FUNC Stack get_innermost_medium(const SceneView& scene, Stack stack) {
  return stack & ((1U << scene.medium_index_bits) - 1);
}

// Volumes may overlap, so `medium` need not be the innermost one. If the stack lacks it, the path
// entered the object through another material, and the innermost medium is removed.
TT_FUNC uint32_t remove_medium(const SceneView& scene, uint32_t stack, uint32_t medium) {
  const uint32_t bits = scene.medium_index_bits;
  for (uint32_t shift = 0; shift < 32; shift += bits) {
    if (get_innermost_medium(scene, stack >> shift) != medium) continue;
    return (stack & ((1U << shift) - 1)) | (stack >> shift >> bits << shift);
  }
  return stack >> bits;
}

// Other materials describe both sides of their interface, and have vacuum outside.
template <Features F>
TT_FUNC bool is_nestable(const Material& material) {
  return (F & kFeatureSolidGlassAndAnisotropy) != 0 && material.has_absolute_ior &&
         material.medium != 0;
}

// The stack on the other side of a surface.
template <Features F>
TT_FUNC uint32_t cross_medium_boundary(const SceneView& scene, const Material& material,
                                       uint32_t stack, bool is_entering) {
  if ((F & kFeatureAnalyticBsdfs) == 0 || material.medium == 0) return stack;
  if (!is_nestable<F>(material)) return is_entering ? material.medium : 0;
  return is_entering ? (stack << scene.medium_index_bits) | material.medium
                     : remove_medium(scene, stack, material.medium);
}

// The IOR on the front side of a surface.
template <Features F>
TT_FUNC float get_exterior_ior(const SceneView& scene, const Material& material, uint32_t stack,
                               bool is_entering) {
  if (!is_nestable<F>(material) || stack == 0) return 1;
  if (is_entering) return scene.media[get_innermost_medium(scene, stack)].ior;
  const uint32_t outer = get_innermost_medium(scene, remove_medium(scene, stack, material.medium));
  // Where volumes overlap, the innermost medium is on both sides of the other volume's surface.
  const bool is_overlapped = outer == get_innermost_medium(scene, stack);
  return is_overlapped ? material.ior : scene.media[outer].ior;
}

template <Features F, class Real>
TT_FUNC void apply_absorption(const SceneView& scene, Word<Real> stack, Real distance,
                              Vector3<Real>& radiance) {
  const auto get_transmittance = [&scene](uint32_t media, float length) {
    const Vec3 exponent =
        load(scene.media, get_innermost_medium(scene, media)).absorption * -length;
    return Vec3{expf(exponent.x), expf(exponent.y), expf(exponent.z)};
  };
  const Bool<Real> inside = (F & kFeatureAbsorption) != 0 && stack != 0U;
  set_where(inside, radiance, [&] {
    return radiance * map_active_lanes(inside, get_transmittance, stack, distance);
  });
}

}  // namespace tiletrace
