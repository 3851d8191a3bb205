// Light sampling over all lights, and the corresponding pdf for MIS.
#pragma once

#include "renderer/lights/area_light.h"
#include "renderer/lights/environment_light.h"
#include "renderer/lights/instance_light.h"
#include "renderer/lights/light_tree.h"
#include "renderer/lights/punctual_light.h"

namespace tiletrace {

template <Features F, class Real>
TT_FUNC LightSampleOf<Real> sample_local_lights(const SceneView& scene,
                                                const LightSampleContextOf<Real>& context,
                                                Vector2<Real> u, Real u_extra, Bool<Real> active) {
  const SampledLight<Real> selected =
      select_light({scene.lights.tree, scene.lights.local_count}, context, u.x);
  set_where(selected.probability < 0x1p-10F, u.x,
            [&] { return refill_sample_bits(u.x, selected.probability, u_extra); });
  const LightOf<Real> light = load(scene.lights.local, selected.index);
  const Vector3<Real> origin = context.position;
  const Bool<Real> sphere = (F & kFeatureSpheres) != 0 && light.kind == LightKind::Sphere;
  const Bool<Real> instance = (F & kFeatureInstances) != 0 && light.kind == LightKind::Instance;
  const Bool<Real> punctual = (F & kFeaturePunctualAndEnvironmentLights) != 0 && !sphere &&
                              !instance && !(light.kind == LightKind::MeshTriangle);
  const Bool<Real> triangle = !sphere && !instance && !punctual;
  const auto sample_punctual = [&scene](uint32_t index, Vec3 position) {
    return sample_punctual_light<F>(scene, load(scene.lights.local, index), position);
  };
  LightSampleOf<Real> sample;
  set_where(sphere, sample,
            [&] { return sample_sphere_light<F>(scene, light, origin, u, active && sphere); });
  set_where(punctual, sample, [&] {
    return map_active_lanes(active && punctual, sample_punctual, selected.index, origin);
  });
  set_where(triangle, sample,
            [&] { return sample_triangle_light<F>(scene, light, origin, u, active && triangle); });
  if constexpr ((F & kFeatureInstances) != 0) {
    const auto sample_instance = [&scene](uint32_t index, const LightSampleContext& lane_context,
                                          Vec2 lane_u, float lane_u_extra) {
      return sample_instance_light<F>(scene, load(scene.lights.local, index), lane_context, lane_u,
                                      lane_u_extra);
    };
    set_where(instance, sample, [&] {
      return map_active_lanes(active && instance, sample_instance, selected.index, context, u,
                              u_extra);
    });
  }
  sample.pdf *= selected.probability;
  return sample;
}

TT_FUNC bool has_sampled_lights(const Lights& lights) {
  return lights.local_probability + lights.environment_probability +
             lights.directional_probability >
         0;
}

// Remaps u.x from [start, start + probability) to [0, 1).
TT_GENERIC Vector2<Real> remap_sample(Vector2<Real> u, float start, float probability) {
  return {min((u.x - start) / probability, kOneMinusEpsilon), u.y};
}

template <Features F>
TT_FUNC LightSample sample_distant_lights(const SceneView& scene, Vec2 u) {
  const Lights& lights = scene.lights;
  const float directional_start = lights.local_probability + lights.environment_probability;
  LightSample sample;
  if (u.x < directional_start) {
    sample = sample_environment<F>(
        scene, remap_sample(u, lights.local_probability, lights.environment_probability));
    sample.pdf *= lights.environment_probability;
  } else if (lights.directional_count > 0) {
    sample = sample_directional_lights(
        lights, remap_sample(u, directional_start, lights.directional_probability).x);
    sample.pdf *= lights.directional_probability;
  }
  return sample;
}

// `u_extra` is a uniform sample that is independent of `u`.
template <Features F, class Real = float>
TT_FUNC LightSampleOf<Real> sample_lights(const SceneView& scene,
                                          const LightSampleContextOf<Real>& context,
                                          Vector2<Real> u, NonDeduced<Real> u_extra,
                                          Bool<Real> active = true) {
  if constexpr ((F & kFeaturePunctualAndEnvironmentLights) == 0) {
    return sample_local_lights<F>(scene, context, u, u_extra, active);
  }
  const float probability = scene.lights.local_probability;
  const Bool<Real> local = active && u.x < probability;
  const Bool<Real> distant = active && !local;
  LightSampleOf<Real> sample;
  set_where(local, sample, [&] {
    auto local_sample =
        sample_local_lights<F>(scene, context, remap_sample(u, 0, probability), u_extra, local);
    local_sample.pdf *= probability;
    return local_sample;
  });
  const auto sample_distant = [&scene](Vec2 u_distant) {
    return sample_distant_lights<F>(scene, u_distant);
  };
  set_where(distant, sample, [&] { return map_active_lanes(distant, sample_distant, u); });
  return sample;
}

// The solid-angle pdf with which sample_lights generates this point of an emissive surface.
template <Features F>
TT_FUNC float area_light_pdf(const SceneView& scene, const LightSampleContext& context,
                             const SurfaceInteraction<F>& surface, Vec3 direction) {
  if (surface.light == kNoLight) return 0;
  const bool is_instanced = (F & kFeatureInstances) != 0 && surface.instance != kInvalidIndex;
  uint32_t leaf = is_instanced ? scene.instances[surface.instance].light : surface.light;
  if ((F & kFeatureInstances) != 0 && scene.lights.view_leaves != nullptr)
    leaf = scene.lights.view_leaves[leaf];
  float pdf = 0;
  if (is_instanced) {
    pdf = instance_light_pdf(scene, scene.lights.local[leaf], context, surface, surface.light);
  } else {
    const float distance_squared = length_squared(surface.position - context.position);
    const float cos_light = dot(direction, surface.normal);
    pdf = (F & kFeatureSpheres) != 0 && surface.area == 0
              ? sphere_light_pdf(scene.lights.local[leaf], context.position, distance_squared,
                                 cos_light)
              : area_to_solid_angle_pdf(surface.area, distance_squared, cos_light);
  }
  return pdf * scene.lights.local_probability *
         get_selection_probability({scene.lights.tree, scene.lights.local_count}, context, leaf);
}

}  // namespace tiletrace
