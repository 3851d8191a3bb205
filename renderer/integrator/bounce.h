// The steps of one bounce. The GPU, the CPU's SIMD lanes and the passes all instantiate
// integrate_bounce, each with a shader that computes surfaces and BSDFs in its own representation.
#pragma once

#include "renderer/geometry/wireframe.h"
#include "renderer/integrator/crossing.h"
#include "renderer/integrator/dispersion.h"
#include "renderer/integrator/floor.h"
#include "renderer/integrator/scatter.h"
#include "renderer/materials/emission.h"

namespace tiletrace {

template <Features F>
TT_FUNC Vec3 evaluate_emission(const SceneView& scene, const Path& path,
                               const SurfaceInteraction<F>& surface) {
  const Material& material = scene.materials[surface.material];
  Vec3 radiance{0, 0, 0};
  if ((F & kFeaturePrincipledBsdf) != 0 && material.kind == MaterialKind::Unlit) {
    radiance = surface.inputs.get_base_color(material);
  }
  const bool emits_toward_path =
      dot(path.direction, surface.normal) < 0 || material.emits_both_sides;
  if (max_component(load(&material.emission).value) > 0 && emits_toward_path) {
    float weight = 1;
    if (!has_flag(path, kPathSkipMis)) {
      const float distance = get_crossed_distance<F>(path);
      const Vec3 origin = distance > 0 ? madd(path.direction, -distance, path.origin) : path.origin;
      const LightSampleContext context = unpack_light_context<F>(origin, path.packed_light_context);
      weight = power_heuristic(path.pdf, area_light_pdf(scene, context, surface, path.direction));
    }
    const float cosine = dot(path.direction, surface.normal);
    radiance = madd(get_emitted_radiance<F>(material, surface.inputs, cosine), weight, radiance);
  }
  return path.throughput * radiance;
}

// Shades one hit, of any primitive and material.
template <Features F>
struct ScalarShader {
  static constexpr bool kComputesRadiance = true;

  const SceneView& scene;
  const Hit& hit;
  const CameraView* camera;  // of the path; null if no wireframe is drawn
  // nvcc would keep conditionally assigned values live across iterations of the kernel's loop,
  // which spills registers. Initializing them prevents that.
  SurfaceInteraction<F> surface{};
  const Material* material = nullptr;
  float ior_scale = 1;

  TT_FUNC ScalarShader(const SceneView& scene_view, const Hit& closest_hit,
                       const CameraView* path_camera = nullptr)
      : scene(scene_view), hit(closest_hit), camera(path_camera) {}

  TT_FUNC bool has_hit() const { return hit.primitive != kInvalidIndex; }

  TT_FUNC void compute_surface(const Path& path) {
    surface = compute_surface_interaction<F>(scene, {path.origin, path.direction}, hit);
  }

  TT_FUNC bool has_hit_wireframe(const Path& path, const WireframeStyle& style) const {
    return (F & kFeatureWireframe) != 0 && camera != nullptr && has_flag(path, kPathCameraRay) &&
           scene.materials[surface.material].has_wireframe &&
           is_on_wireframe(scene, *camera, hit, surface.position, style.width);
  }

  // Returns false if the path crosses the surface.
  TT_FUNC bool resolve_material(Path& path, const Sampler& sampler) {
    const uint32_t dimension = get_dimension(path.segment_index, BounceDimension::Layers);
    material = select_material(scene, hit, surface, -path.direction, sampler, dimension);
    if (material == nullptr) return false;
    if (!is_nestable<F>(*material)) return true;
    ior_scale = 1.0F / get_exterior_ior<F>(scene, *material, path.media,
                                           dot(path.direction, surface.normal) < 0);
    if (material->dispersion > 0 && material->ior > 1) {
      ior_scale *=
          sample_dispersion(*material, path.throughput, sampler.get_independent_1d(dimension),
                            sampler.get_independent_1d(kLensDimension));
    }
    return true;
  }

  TT_FUNC Vertex<F> compute_vertex(const Path& path, bool /*active*/) const {
    return make_vertex(scene, hit, surface, *material, path.direction, ior_scale);
  }
};

// Adds the hit's emission and resolves its material. Returns false if the path crosses the surface
// instead, or ends on the wireframe. `active` is false at the bounce limit, where a path may still
// cross surfaces.
template <Features F, class Shader>
TT_FUNC bool begin_interaction(const SceneView& scene, const PathSettings& settings,
                               const Sampler& sampler, Shader& shader, bool active, Path& path,
                               Bounce& bounce) {
  const SurfaceInteraction<F>& surface = shader.surface;
  const Material& material = scene.materials[surface.material];
  const bool is_camera_ray = has_flag(path, kPathCameraRay);
  const bool invisible = is_invisible<F>(material, path, surface.normal);
  const bool hidden = settings.hide_emitters && is_camera_ray && surface.light != kNoLight;
  if (Shader::kComputesRadiance && !invisible && !hidden &&
      shader.has_hit_wireframe(path, settings.wireframe)) {
    bounce.emitted_radiance = with_w(path.throughput * settings.wireframe.color, 0);
    return false;
  }
  // An emitter that is sampled as a light must emit toward scattered rays too.
  const bool emits = !hidden && (!invisible || (!is_camera_ray && surface.light != kNoLight));
  if (Shader::kComputesRadiance && emits) {
    bounce.emitted_radiance = with_w(evaluate_emission(scene, path, surface), 0);
  }
  if (!invisible) {
    if (!active && !surface.is_transmissive) return true;
    if (!hidden && shader.resolve_material(path, sampler)) return true;
  }
  // As in Mitsuba's "path" integrator, a hidden emitter or a mask that blocks light is a bounce.
  const bool is_bounce = Shader::kComputesRadiance && !invisible && !surface.is_transmissive;
  if (surface.is_transmissive && material.alpha_mode == AlphaMode::NullScattering) {
    path.media = cross_medium_boundary<F>(scene, material, path.media,
                                          dot(path.direction, surface.normal) < 0);
  }
  bounce.continues = cross_surface<F>(path, surface, is_bounce);
  return false;
}

// Fills `bounce`, and advances `path` where bounce.continues is set. A shader without
// kComputesRadiance gets a call of write_passes instead of the steps that transport light.
template <Features F, class Real, class Shader>
TT_FUNC void integrate_bounce(const SceneView& scene, const PathSettings& settings,
                              const SamplerOf<Real>& sampler, Shader& shader, PathOf<Real>& path,
                              BounceOf<Real>& bounce) {
  constexpr bool kRadiance = Shader::kComputesRadiance;
  Real distance = kLargeFloat;
  if (shader.has_hit()) {
    shader.compute_surface(path);
    distance = length(shader.surface.position - path.origin);
  }
  // A scene with this feature is never shaded in SIMD lanes.
  constexpr bool kFloor = std::is_same_v<Real, float> && (F & kFeatureFloorAndBackground) != 0;
  if constexpr (kFloor) {
    if (has_floor_or_background(scene) &&
        shade_floor_or_background<F, kRadiance>(scene, settings, sampler, distance, path, bounce)) {
      return;
    }
  }
  const Bool<Real> escaped = !shader.has_hit() || (kRadiance && has_flag(path, kPathCameraRay) &&
                                                   distance > path.clip_distance);
  set_where(escaped, bounce.emitted_radiance,
            [&] { return evaluate_miss<F>(scene, settings, path, escaped); });
  if (!any(!escaped)) return;
  if constexpr (kRadiance) apply_absorption<F>(scene, path.media, distance, path.throughput);

  const Bool<Real> active = !escaped && get_bounce_count<F>(path) < settings.max_bounces;
  // Hits on emitters, mixtures and surfaces that a path may cross are never shaded in SIMD lanes.
  constexpr bool kScalar = std::is_same_v<Real, float>;
  bool may_cross_glass = false;
  if constexpr (kScalar) {
    if (!begin_interaction<F>(scene, settings, sampler, shader, active, path, bounce)) return;
    may_cross_glass = kRadiance && shader.surface.is_transmissive;
  }
  if (!any(active) && !may_cross_glass) return;

  auto vertex = shader.compute_vertex(path, active);
  if constexpr (kScalar && kRadiance && (F & kFeatureShadowTransmittance) != 0) {
    if (sample_glass_crossing(scene, path, vertex, sampler)) {
      bounce.continues = cross_surface<F>(path, shader.surface, false);
      return;
    }
    if (!active) return;
  }
  if constexpr (!kRadiance) {
    if (!shader.write_passes(path, vertex)) return;
  } else if (any(vertex.needs_light_sample()) && has_sampled_lights(scene.lights)) {
    sample_direct_light<F>(scene, path, vertex, sampler, bounce);
  }
  if constexpr (kFloor && kRadiance) {
    bounce.continues = scatter_above_floor<F>(scene, settings, vertex, sampler, path, bounce);
  } else {
    bounce.continues = scatter<F>(scene, settings, path, vertex, sampler);
  }
  ++path.segment_index;
  set_where(bounce.continues && get_bounce_count<F>(path) == settings.max_bounces, bounce.continues,
            [&] { return may_hit_emitter(scene, path); });
}

template <Features F>
TT_FUNC Bounce shade_hit(const SceneView& scene, const PathSettings& settings, Path& path,
                         const Hit& hit, const Sampler& sampler,
                         const CameraView* camera = nullptr) {
  ScalarShader<F> shader(scene, hit, camera);
  Bounce bounce;
  integrate_bounce<F>(scene, settings, sampler, shader, path, bounce);
  return bounce;
}

}  // namespace tiletrace
