// Path state, integrator settings, camera path generation and escaped paths.
#pragma once

#include "renderer/camera/camera.h"
#include "renderer/lights/environment_light.h"
#include "renderer/sampling/sobol.h"

namespace tiletrace {

struct WireframeStyle {
  Vec3 color{0.02F, 0.02F, 0.02F};  // radiance
  float width = 0;                  // in pixels
};

struct PathSettings {
  uint32_t max_bounces = 16;
  Filter filter;
  float clamp = 0;  // maximum channel value of a sample; 0 disables clamping
  bool roulette = true;
  bool transparent = false;
  bool hide_emitters = false;
  WireframeStyle wireframe;  // for materials with has_wireframe
};

// PathOf::flags.
constexpr uint32_t kPathCameraRay = 1U << 0;  // has not scattered yet
constexpr uint32_t kPathSkipMis = 1U << 1;    // light sampling cannot generate its direction
constexpr uint32_t kPathCrossed = 1U << 2;    // crossed_distance is valid

// A path ends after this many surfaces that it crosses without a bounce.
constexpr uint32_t kMaxCrossingCount = 255;

template <class Real>
struct PathOf {
  Vector3<Real> origin;
  Vector3<Real> direction;
  Vector3<Real> throughput;
  union {
    Real clip_distance;  // with kPathCameraRay: from `origin` to the far clipping plane
    Real pdf;            // without kPathSkipMis: the solid-angle pdf of `direction`
  };
  Word<Real> flags;
  uint32_t segment_index;  // bounces plus crossings; equal for paths that share SIMD lanes
  Word<Real> crossing_count;
  Word<Real> packed_light_context;  // of the previous vertex, for light-tree MIS
  Word<Real> media;                 // see medium_stack.h
  float crossed_distance;           // from the previous vertex to `origin`; unused in SIMD lanes
};
using Path = PathOf<float>;

TT_GENERIC Bool<Real> has_flag(const PathOf<Real>& path, uint32_t flag) {
  return (path.flags & flag) != 0U;
}

template <Features F, class Real>
TT_FUNC auto get_bounce_count(const PathOf<Real>& path) {
  if constexpr ((F & kCrossingFeatures) == 0) {
    return path.segment_index;
  } else {
    return Word<Real>(path.segment_index) - path.crossing_count;
  }
}

template <Features F>
TT_FUNC float get_crossed_distance(const Path& path) {
  const bool has_crossed = (F & kFeatureShadowTransmittance) != 0 && has_flag(path, kPathCrossed);
  return has_crossed ? path.crossed_distance : 0.0F;
}

// The sampler's 2D dimensions. The tables in shuffles.h are optimized for this order.
constexpr uint32_t kFilterDimension = 0;
constexpr uint32_t kLensDimension = 1;
enum class BounceDimension : uint32_t { LightSampling, Direction, LobeAndRoulette, Layers, Count };

TT_FUNC uint32_t get_dimension(uint32_t segment_index, BounceDimension pair) {
  return segment_index * static_cast<uint32_t>(BounceDimension::Count) +
         (2 + static_cast<uint32_t>(pair));
}

TT_GENERIC PathOf<Real> make_camera_path(const RayOf<Real>& ray) {
  return {ray.origin,
          ray.direction,
          {1, 1, 1},
          {ray.t_max},
          kPathCameraRay | kPathSkipMis,
          0U,
          0U,
          0U,
          0U,
          0};
}

TT_GENERIC PathOf<Real> start_path(const PathSettings& settings, const CameraView& camera,
                                   Word<Real> x, Word<Real> y, const SamplerOf<Real>& sampler) {
  using V = Vector2<Real>;
  const V center{to_float(x) + 0.5F, to_float(y) + 0.5F};
  const V pixel = center + sample_filter(settings.filter, sampler.get_2d(kFilterDimension));
  const V lens = camera.aperture_radius > 0 ? sampler.get_2d(kLensDimension) : V{0, 0};
  return make_camera_path(generate_camera_ray(camera, pixel, lens));
}

// Veach's power heuristic, in a form that cannot overflow.
TT_GENERIC Real power_heuristic(Real pdf, Real other_pdf) {
  return 1.0F / (1.0F + square(other_pdf / pdf));
}

// The contribution of a path that leaves the scene: radiance in xyz, and transparency in w.
template <Features F, class Real>
TT_FUNC Vector4<Real> evaluate_miss(const SceneView& scene, const PathSettings& settings,
                                    const PathOf<Real>& path, Bool<Real> active = true) {
  const Bool<Real> hidden =
      has_flag(path, kPathCameraRay) && (settings.transparent || settings.hide_emitters);
  const auto evaluate = [&scene](Vec3 direction) {
    return evaluate_environment<F>(scene, direction);
  };
  Vector4<Real> result{0, 0, 0, settings.transparent ? 1.0F : 0.0F};
  set_where(!hidden, result, [&] {
    const EnvironmentValueOf<Real> environment = map_active_lanes(active, evaluate, path.direction);
    Real weight = 1;
    set_where(!has_flag(path, kPathSkipMis), weight, [&] {
      return power_heuristic(path.pdf, environment.pdf * scene.lights.environment_probability);
    });
    return with_w(path.throughput * environment.radiance * weight, 0);
  });
  return result;
}

}  // namespace tiletrace
