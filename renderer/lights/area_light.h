// Emissive triangles, sampled by area, and spheres, sampled by solid angle.
#pragma once

#include "renderer/geometry/surface.h"
#include "renderer/materials/emission.h"
#include "renderer/sampling/warp.h"

namespace tiletrace {

// `cos_light` is the cosine between the geometric normal and the direction to the shading point.
template <Features F>
TT_FUNC Vec3 evaluate_sampled_emission(const Material& material, const MaterialInputs<F>& inputs,
                                       float cos_light) {
  if (cos_light <= 0 && !material.emits_both_sides) return {0, 0, 0};
  // Only the opaque fraction of an alpha cutout emits.
  const bool has_cutout =
      (F & kFeatureAlphaCutouts) != 0 && material.alpha_mode != AlphaMode::NullScattering;
  return get_emitted_radiance<F>(material, inputs, cos_light) *
         (has_cutout ? inputs.get_opacity(material) : 1.0F);
}

TT_GENERIC Real area_to_solid_angle_pdf(Real area, Real distance_squared, Real cos_light) {
  return min(distance_squared / (area * fabsf(cos_light)), kLargeFloat);
}

template <Features F, class Real>
TT_FUNC LightSampleOf<Real> sample_triangle_light(const SceneView& scene,
                                                  const LightOf<Real>& light, Vector3<Real> origin,
                                                  Vector2<Real> u, Bool<Real> active) {
  const Vector2<Real> barycentrics = sample_triangle(u);
  const SurfacePoint<Real> point = compute_flat_point({light.a, light.b, light.c}, barycentrics);
  const Real distance_squared = length_squared(point.position - origin);
  const Vector3<Real> direction = (point.position - origin) * inverse_sqrt(distance_squared);
  const Real cos_light = -dot(direction, point.normal);
  const auto evaluate_emitter = [&scene](uint32_t material, uint32_t triangle, Vec2 uv,
                                         float cosine) {
    return evaluate_sampled_emission(scene.materials[material],
                                     get_triangle_inputs<F>(scene, triangle, uv), cosine);
  };
  const Vector3<Real> radiance = map_active_lanes(active, evaluate_emitter, light.material,
                                                  light.index, barycentrics, cos_light);
  const Real pdf = area_to_solid_angle_pdf(point.area, distance_squared, cos_light);
  const Real offset = copysignf(point.ray_offset, cos_light);
  return {direction, radiance, pdf, false, false, madd(point.normal, offset, point.position)};
}

// 1 - cos(theta_max) of the cone that the sphere subtends, or 0 if `origin` is inside or on it.
TT_GENERIC Real get_subtended_cap_height(const LightOf<Real>& light, Vector3<Real> origin) {
  const Real sine_squared = square(light.b.x) / length_squared(light.a - origin);
  return select(sine_squared < 0.999F, sine_squared / (1.0F + sqrtf(1.0F - sine_squared)), 0);
}

TT_GENERIC Real sphere_light_pdf(const LightOf<Real>& light, Vector3<Real> origin,
                                 Real distance_squared, Real cos_light) {
  const Real height = get_subtended_cap_height(light, origin);
  return select(height > 0, spherical_cap_pdf(height),
                area_to_solid_angle_pdf(4 * kPi * square(light.b.x), distance_squared, cos_light));
}

// The sphere's normal where `local_direction`, in the frame of the subtended cone, intersects it.
TT_GENERIC Vector3<Real> get_sphere_normal(const LightOf<Real>& light, Vector3<Real> origin,
                                           Vector3<Real> local_direction) {
  const Real distance = length(light.a - origin);
  const Real ratio = distance / light.b.x;
  const Real sine_squared = square(local_direction.x) + square(local_direction.y);
  const Real cos_incidence = safe_sqrt(1.0F - square(ratio) * sine_squared);
  const Real radial_scale = fmaf(ratio, local_direction.z, -cos_incidence);
  return to_world(make_orthonormal_frame((light.a - origin) / distance),
                  {local_direction.x * radial_scale, local_direction.y * radial_scale,
                   -fmaf(ratio, sine_squared, local_direction.z * cos_incidence)});
}

// Returns the outward normal at a point that is distributed as sphere_light_pdf.
TT_GENERIC Vector3<Real> sample_sphere_normal(const LightOf<Real>& light, Vector3<Real> origin,
                                              Vector2<Real> u) {
  const Real height = get_subtended_cap_height(light, origin);
  Vector3<Real> outward = sample_spherical_cap(u, select(height > 0, height, 2));
  set_where(height > 0, outward, [&] { return get_sphere_normal(light, origin, outward); });
  return normalize(outward);
}

template <Features F, class Real>
TT_FUNC LightSampleOf<Real> sample_sphere_light(const SceneView& scene, const LightOf<Real>& light,
                                                Vector3<Real> origin, Vector2<Real> u,
                                                Bool<Real> active) {
  const Real radius = light.b.x;
  const Vector3<Real> outward = sample_sphere_normal(light, origin, u);
  const Vector3<Real> point = madd(outward, radius, light.a);
  const Real distance_squared = length_squared(point - origin);
  const Vector3<Real> direction = (point - origin) * inverse_sqrt(distance_squared);
  const Real cos_light = -dot(direction, outward);
  const auto evaluate_emitter = [&scene](uint32_t material, uint32_t sphere, Vec3 normal,
                                         float cosine) {
    return evaluate_sampled_emission(scene.materials[material],
                                     get_sphere_inputs<F>(scene, sphere, normal),
                                     cosine * scene.spheres[sphere].side);
  };
  const Vector3<Real> radiance =
      map_active_lanes(active, evaluate_emitter, light.material, light.index, outward, cos_light);
  const Real pdf = sphere_light_pdf(light, origin, distance_squared, cos_light);
  const Real offset = copysignf(get_sphere_ray_offset(light.a, radius, outward), cos_light);
  return {direction, radiance, pdf, false, false, madd(outward, offset, point)};
}

}  // namespace tiletrace
