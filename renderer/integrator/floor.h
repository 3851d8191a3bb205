// The steps of a bounce that kFeatureFloorAndBackground adds.
#pragma once

#include "renderer/integrator/shadow_catcher.h"
#include "renderer/integrator/vertex.h"
#include "renderer/materials/diffuse.h"

namespace tiletrace {

// Returns t, or kLargeFloat for a miss.
TT_FUNC float intersect_floor(const Floor& floor, Vec3 origin, Vec3 direction) {
  const float height = dot(origin, floor.normal) - floor.height;
  const float slope = -dot(direction, floor.normal);
  const bool hits = floor.kind != FloorKind::None && height > 0 && slope > 1e-7F;
  return hits ? min(height / slope, kLargeFloat) : kLargeFloat;
}

// The counterpart of Vertex for the floor.
struct FloorVertex {
  SurfacePoint<float> surface;
  Frame frame;
  Vec3 wo;
  Vec3 color;
  uint32_t packed_light_context;

  TT_FUNC FloorVertex(const Floor& floor, const Path& path, float t)
      : surface{madd(path.direction, t, path.origin), floor.normal, floor.normal, 0, 0, 0, false},
        frame(make_orthonormal_frame(floor.normal)),
        wo(to_local(frame, -path.direction)),
        color(floor.color),
        packed_light_context(pack_light_context(frame, wo, false, false)) {
    // Removes the rounding error along the normal, which is a coordinate axis.
    surface.position =
        madd(floor.normal, floor.height, surface.position * (splat(1) - abs(floor.normal)));
  }

  TT_FUNC bool needs_light_sample() const { return get_diffuse_probability(color) > 0; }
  TT_FUNC BsdfValue evaluate(const SceneView& /*scene*/, Vec3 direction) const {
    return evaluate_diffuse(color, wo, direction);
  }
  TT_FUNC BsdfSample sample(const SceneView& /*scene*/, Vec2 u, float /*u_lobe*/) const {
    return sample_diffuse(color, wo, u);
  }
  TT_FUNC static float get_bump_shadowing(Vec3 /*direction*/) { return 1; }
  TT_FUNC static uint32_t get_next_media(const SceneView& /*scene*/, const Path& path,
                                         Vec3 /*direction*/) {
    return path.media;
  }
};

// Like evaluate_miss, for a path that sees the background only in part.
template <Features F>
TT_FUNC Vec4 evaluate_partial_background(const SceneView& scene, const PathSettings& settings,
                                         const Sampler& sampler, const Path& path) {
  if (!settings.transparent)
    return with_w(path.throughput * evaluate_environment<F>(scene, path.direction).radiance, 0);
  return with_w(path.throughput * scene.background.color,
                make_partial_background_marker(path, sampler));
}

template <Features F>
TT_FUNC void shade_floor(const SceneView& scene, const PathSettings& settings,
                         const Sampler& sampler, float t, Path& path, Bounce& bounce) {
  apply_absorption<F>(scene, path.media, t, path.throughput);
  const FloorVertex vertex(scene.floor, path, t);
  const bool active = get_bounce_count<F>(path) < settings.max_bounces;
  if (scene.floor.kind == FloorKind::ShadowCatcher && sees_background(path)) {
    bounce.emitted_radiance = evaluate_partial_background<F>(scene, settings, sampler, path);
    if (!active) return;
    const LightSampleContext context =
        unpack_light_context<F>(vertex.surface.position, vertex.packed_light_context);
    sample_shadow_catcher<F>(scene, sampler, context, xyz(bounce.emitted_radiance), path, bounce);
  } else if (active) {
    if (has_sampled_lights(scene.lights))
      sample_direct_light<F>(scene, path, vertex, sampler, bounce);
    bounce.continues = scatter<F>(scene, settings, path, vertex, sampler);
  }
  ++path.segment_index;
}

// Completes the bounce and returns true if the path hits the floor, or if its miss is not an
// ordinary one. `distance` is that of the closest geometry, or kLargeFloat.
template <Features F, bool kComputesRadiance>
TT_FUNC bool shade_floor_or_background(const SceneView& scene, const PathSettings& settings,
                                       const Sampler& sampler, float distance, Path& path,
                                       Bounce& bounce) {
  const bool is_camera_ray = has_flag(path, kPathCameraRay);
  const float t = intersect_floor(scene.floor, path.origin, path.direction);
  if (t < (is_camera_ray ? min(distance, path.clip_distance) : distance)) {
    if constexpr (kComputesRadiance) {
      shade_floor<F>(scene, settings, sampler, t, path, bounce);
    } else if (scene.floor.kind == FloorKind::Diffuse || !is_camera_ray) {
      // This is the denoiser's albedo. In the data passes, the floor is a miss.
      bounce.emitted_radiance = with_w(path.throughput * scene.floor.color, 0);
    }
    return true;
  }
  if (!kComputesRadiance || distance < kLargeFloat || is_camera_ray) return false;
  if (settings.transparent && sees_background(path)) {
    bounce.emitted_radiance = evaluate_partial_background<F>(scene, settings, sampler, path);
    return true;
  }
  return path.pdf == kShadowCatcherPdf && !has_flag(path, kPathSkipMis);
}

// Rougher glass shows the environment, whose light samples would add to the background.
template <Features F>
TT_FUNC bool is_clear_glass(const Vertex<F>& vertex) {
  constexpr float kMaxRoughness = 0.25F;
  const Material& material = vertex.material;
  return (material.medium != 0 || material.kind == MaterialKind::ThinDielectric ||
          material.transmission.value > 0) &&
         (vertex.bsdf.delta || vertex.bsdf.microfacet.alpha_y <= roughness_to_alpha(kMaxRoughness));
}

// Replaces scatter at a vertex on geometry. It also lets the floor occlude the shadow ray.
template <Features F>
TT_FUNC bool scatter_above_floor(const SceneView& scene, const PathSettings& settings,
                                 const Vertex<F>& vertex, const Sampler& sampler, Path& path,
                                 Bounce& bounce) {
  if (bounce.casts_shadow_ray) {
    const Ray& ray = bounce.shadow_ray;
    bounce.casts_shadow_ray =
        !(intersect_floor(scene.floor, ray.origin, ray.direction) < ray.t_max);
  }
  const bool may_see_background =
      scene.background.is_visible_through_glass && sees_background(path) && is_clear_glass(vertex);
  const bool continues = scatter<F>(scene, settings, path, vertex, sampler);
  const bool is_transmitted = dot(path.direction, vertex.frame.normal) * vertex.wo.z < 0;
  if (may_see_background && is_transmitted) mark_as_seeing_background(path);
  return continues;
}

}  // namespace tiletrace
