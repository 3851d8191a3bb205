// The emitters of an instance. One is selected and sampled in object space, with the light tree
// that all instances of the shape share. `leaf` is a light of LightKind::Instance.
#pragma once

#include "renderer/lights/area_light.h"
#include "renderer/lights/light_tree.h"

namespace tiletrace {

TT_FUNC LightTree get_shape_tree(const Lights& lights, const Light& leaf) {
  return {lights.shape_trees + decode_range_value(leaf.b.x), decode_range_value(leaf.b.y)};
}

TT_FUNC Light load_shape_light(const Lights& lights, const Light& leaf, uint32_t index) {
  return load(lights.shape_lights, decode_range_value(leaf.b.x) + index);
}

// A specular axis transforms as a direction, and any other as a normal, which preserves the
// half-space above the shading point.
TT_FUNC LightSampleContext transform_context_to_object(const DeviceInstance& instance,
                                                       LightSampleContext context) {
  const Transform to_object = load(&instance.to_object);
  const Vec3 axis = context.near_specular
                        ? transform_vector(to_object, context.axis)
                        : transform_transposed(load(&instance.to_world), context.axis);
  context.position = transform_point(to_object, context.position);
  context.axis = normalize_or(axis, context.axis);
  return context;
}

// The world-space solid-angle pdf of `point` on the object-space `light`, as seen from `origin`.
// A linear map M scales the solid angle around a unit vector w by |det M| / |M w|^3.
TT_FUNC float shape_light_pdf(const DeviceInstance& instance, const Light& light, Vec3 origin,
                              const SurfacePoint<float>& point) {
  const Transform to_object = load(&instance.to_object);
  const Vec3 offset = transform_vector(to_object, point.position - origin);
  const Vec3 normal = normalize(transform_transposed(load(&instance.to_world), point.normal));
  const float distance_squared = length_squared(offset);
  const float inverse_distance = inverse_sqrt(distance_squared);
  const float cos_light = dot(offset, normal) * inverse_distance;
  const float pdf =
      light.kind == LightKind::Sphere
          ? sphere_light_pdf(light, transform_point(to_object, origin), distance_squared, cos_light)
          : area_to_solid_angle_pdf(point.area, distance_squared, cos_light);
  const float scale = length(point.position - origin) * inverse_distance;
  return min(pdf * (fabsf(determinant(to_object)) * scale * scale * scale), kLargeFloat);
}

// `origin` and the result are in object space. Also sets `inputs`.
template <Features F>
TT_FUNC SurfacePoint<float> sample_shape_light(const SceneView& scene, const Light& light,
                                               Vec3 origin, Vec2 u, MaterialInputs<F>& inputs) {
  if (light.kind == LightKind::Sphere) {
    const Vec3 outward = sample_sphere_normal(light, origin, u);
    inputs = get_sphere_inputs<F>(scene, light.index, outward);
    return compute_sphere_point(light.a, light.b.x, outward, scene.spheres[light.index].side);
  }
  const Vec2 barycentrics = sample_triangle(u);
  inputs = get_triangle_inputs<F>(scene, light.index, barycentrics);
  return compute_flat_point({light.a, light.b, light.c}, barycentrics);
}

// The pdf is conditional on the selection of `leaf`, which may have used `u_extra` already.
template <Features F>
TT_FUNC LightSample sample_instance_light(const SceneView& scene, const Light& leaf,
                                          const LightSampleContext& context, Vec2 u,
                                          float u_extra) {
  const DeviceInstance& instance = scene.instances[leaf.index];
  const LightSampleContext local = transform_context_to_object(instance, context);
  // An unrefilled u.x may have only 14 random bits left, too few for a second tree.
  const uint32_t key = hash(float_as_uint(u_extra), float_as_uint(u.y));
  u.x = refill_sample_bits(u.x, 0x1p-10F, to_unit_float(key));
  const SampledLight<float> selected = select_light(get_shape_tree(scene.lights, leaf), local, u.x);
  u.x = refill_sample_bits(u.x, selected.probability, to_unit_float(hash(key)));

  const Light light = load_shape_light(scene.lights, leaf, selected.index);
  MaterialInputs<F> inputs{scene.textures};
  SurfacePoint<float> point = sample_shape_light(scene, light, local.position, u, inputs);
  transform_surface_to_world(instance, point);
  const Vec3 direction = normalize(point.position - context.position);
  const float cos_light = -dot(direction, point.normal);
  return {direction,
          evaluate_sampled_emission(scene.materials[light.material], inputs, cos_light),
          selected.probability * shape_light_pdf(instance, light, context.position, point),
          false,
          false,
          madd(point.normal, copysignf(point.ray_offset, cos_light), point.position)};
}

// The pdf with which sample_instance_light generates `point`, on the shape's light `index`.
TT_FUNC float instance_light_pdf(const SceneView& scene, const Light& leaf,
                                 const LightSampleContext& context,
                                 const SurfacePoint<float>& point, uint32_t index) {
  const DeviceInstance& instance = scene.instances[leaf.index];
  const Light light = load_shape_light(scene.lights, leaf, index);
  return get_selection_probability(get_shape_tree(scene.lights, leaf),
                                   transform_context_to_object(instance, context), index) *
         shape_light_pdf(instance, light, context.position, point);
}

}  // namespace tiletrace
