// The surface interaction at a hit, and the origins of the rays that it spawns.
#pragma once

#include "renderer/geometry/capsule.h"
#include "renderer/math/unit_vector.h"
#include "renderer/textures/material_inputs.h"

namespace tiletrace {

template <class Real>
struct SurfacePoint {
  Vector3<Real> position;
  Vector3<Real> normal;          // geometric; points out of the front face
  Vector3<Real> shading_normal;  // interpolated
  Real ray_offset;               // along `normal`; bounds the rounding error of `position`
  // Height of the surface that the vertex normals imply, above the triangle's incident side.
  Real terminator_offset;
  Real area;               // of the triangle, in object space; for other primitives, 0
  Bool<Real> raw_normals;  // see Mesh::raw_normals
};

template <Features F>
struct SurfaceInteraction : SurfacePoint<float> {
  uint32_t material;
  uint32_t light;     // see Lights::emitter_lights
  uint32_t instance;  // as in Hit
  bool is_transmissive;
  // shading_normal before the normal or bump map of a material mixture changed it; otherwise zero.
  Vec3 unmapped_normal{0, 0, 0};
  MaterialInputs<F> inputs;
};

// Interpolation error grows with the coordinates, and intersection error with the extent.
TT_GENERIC Real get_triangle_ray_offset(const TriangleOf<Real>& t, Vector3<Real> normal) {
  const Real extent = max_component(max(abs(t.b - t.a), abs(t.c - t.a)));
  return kMachineEpsilon * fmaf(3.0F, dot(abs(normal), abs(t.a)), 12.0F * extent);
}

TT_GENERIC Real get_sphere_ray_offset(Vector3<Real> center, Real radius, Vector3<Real> normal) {
  return kMachineEpsilon * fmaf(3.0F, dot(abs(normal), abs(center)), 10.0F * radius);
}

// Ignores vertex normals.
TT_GENERIC SurfacePoint<Real> compute_flat_point(const TriangleOf<Real>& t,
                                                 Vector2<Real> barycentrics) {
  const Vector3<Real> doubled_area = cross(t.b - t.a, t.c - t.a);
  const Vector3<Real> normal = normalize_or(doubled_area, {0, 0, 1});
  return {.position = madd(t.b - t.a, barycentrics.x, (t.c - t.a) * barycentrics.y) + t.a,
          .normal = normal,
          .shading_normal = normal,
          .ray_offset = get_triangle_ray_offset(t, normal),
          .terminator_offset = 0,
          .area = 0.5F * dot(doubled_area, normal),
          .raw_normals = false};
}

// `outward` is the unit vector from the center to the point. For `side`, see SphereAttributes.
TT_FUNC SurfacePoint<float> compute_sphere_point(Vec3 center, float radius, Vec3 outward,
                                                 float side) {
  return {.position = madd(outward, radius, center),
          .normal = outward * side,
          .shading_normal = outward * side,
          .ray_offset = get_sphere_ray_offset(center, radius, outward),
          .terminator_offset = 0,
          .area = 0,
          .raw_normals = false};
}

TT_FUNC Triangle transform_triangle(const Transform& to_world, const Triangle& t) {
  return {transform_point(to_world, t.a), transform_point(to_world, t.b),
          transform_point(to_world, t.c)};
}

// Hanika 2021, "Hacking the Shadow Terminator". A vertex normal with a cosine below kMinCosine
// indicates an incorrectly smoothed hard edge, and is ignored.
TT_GENERIC Real compute_terminator_offset(const TriangleOf<Real>& t, const Vector3<Real>* normals,
                                          Vector2<Real> barycentrics,
                                          const SurfacePoint<Real>& point,
                                          Vector3<Real> direction) {
  constexpr float kMinCosine = 0.7F;
  const Real side = select<Real>(dot(direction, point.normal) < 0, 1, -1);
  const auto get_height = [&](Vector3<Real> vertex, Vector3<Real> vertex_normal) {
    return select(dot(vertex_normal, point.normal) > kMinCosine,
                  max(side * dot(vertex - point.position, vertex_normal), 0.0F), 0);
  };
  const Real heights[3] = {get_height(t.a, normals[0]), get_height(t.b, normals[1]),
                           get_height(t.c, normals[2])};
  return interpolate(heights, barycentrics);
}

// The result and the ray's `direction` are in object space.
TT_GENERIC SurfacePoint<Real> compute_triangle_point(const SceneView& scene,
                                                     const PrimitiveOf<Real>& primitive,
                                                     Vector2<Real> barycentrics,
                                                     Vector3<Real> direction) {
  const TriangleOf<Real> t = get_vertices(primitive);
  SurfacePoint<Real> point = compute_flat_point(t, barycentrics);
  point.raw_normals = has_raw_normals(primitive);
  const Bool<Real> interpolated = has_vertex_normals(primitive);
  if (!any(interpolated)) return point;
  const TriangleNormalsOf<Real> stored = load(scene.normals, get_geometry_index(primitive));
  const Vector3<Real> normals[3] = {unpack_unit_vector<16, Real>(stored.packed[0]),
                                    unpack_unit_vector<16, Real>(stored.packed[1]),
                                    unpack_unit_vector<16, Real>(stored.packed[2])};
  const Vector3<Real> vertex_normal =
      normalize_or(interpolate(normals, barycentrics), point.normal);
  point.shading_normal = select(interpolated, vertex_normal, point.normal);
  set_where(interpolated && !point.raw_normals, point.terminator_offset,
            [&] { return compute_terminator_offset(t, normals, barycentrics, point, direction); });
  return point;
}

TT_GENERIC void transform_surface_to_world(const DeviceInstanceOf<Real>& instance,
                                           SurfacePoint<Real>& surface) {
  const TransformOf<Real>& to_world = load(&instance.to_world);
  const TransformOf<Real>& to_object = load(&instance.to_object);
  const Vector3<Real> scaled_normal = transform_transposed(to_object, surface.normal);
  const Real height_scale = inverse_sqrt(length_squared(scaled_normal));
  const Vector3<Real> local = surface.position;
  surface.position = transform_point(to_world, local);
  surface.normal = scaled_normal * height_scale;
  surface.shading_normal = normalize(transform_transposed(to_object, surface.shading_normal));
  // Both the transform to world space and the next ray's transform to object space add error.
  const Real magnitude = max_component(abs(to_world.origin)) +
                         max_component(abs(surface.position)) +
                         height_scale * max_component(abs(local));
  surface.ray_offset = fmaf(surface.ray_offset, height_scale, 8 * kMachineEpsilon * magnitude);
  surface.terminator_offset *= height_scale;
}

template <Features F>
TT_FUNC void compute_sphere_interaction(const SceneView& scene, const Primitive& primitive,
                                        Vec3 point, SurfaceInteraction<F>& surface) {
  const Triangle stored = get_vertices(primitive);
  const Vec3 center = stored.a;
  const float radius = stored.b.x;
  const Vec3 outward = normalize_or(point - center, {0, 0, 1});
  static_cast<SurfacePoint<float>&>(surface) = compute_sphere_point(
      center, radius, outward, scene.spheres[get_geometry_index(primitive)].side);
  surface.raw_normals = has_raw_normals(primitive);
  surface.inputs = get_sphere_inputs<F>(scene, get_geometry_index(primitive), outward);
}

// `fraction` is the position along the axis. A capsule has no texture coordinates.
template <Features F>
TT_FUNC void compute_capsule_interaction(const SceneView& scene, const Primitive& primitive,
                                         Vec3 point, float fraction,
                                         SurfaceInteraction<F>& surface) {
  const Triangle stored = get_vertices(primitive);
  const Vec3 center = mix(stored.a, stored.b, fraction);
  static_cast<SurfacePoint<float>&>(surface) =
      compute_sphere_point(center, stored.c.x, normalize_or(point - center, {0, 0, 1}), 1);
  surface.ray_offset += 12 * kMachineEpsilon * max_component(abs(stored.b - stored.a));
  surface.inputs = {scene.textures};
  surface.inputs.vertex_color = with_w(get_capsule_color(stored, fraction), 1);
}

// Returns kNoLight unless the primitive is sampled as a light.
template <Features F>
TT_FUNC uint32_t find_light(const SceneView& scene, const Primitive& primitive, uint32_t instance) {
  uint32_t emitter = get_emitter_number(primitive);
  if (emitter == kNoLight) return kNoLight;
  if ((F & kFeatureInstances) != 0 && instance != kInvalidIndex) {
    if (scene.instances[instance].light == kNoLight) return kNoLight;
    emitter += scene.instances[instance].first_emitter;
  }
  return scene.lights.emitter_lights[emitter];
}

template <Features F>
TT_FUNC SurfaceInteraction<F> compute_surface_interaction(const SceneView& scene, const Ray& ray,
                                                          const Hit& hit) {
  const Primitive primitive = load(scene.primitives + hit.primitive);
  SurfaceInteraction<F> surface;
  surface.material = get_material_index(primitive);
  surface.light = find_light<F>(scene, primitive, hit.instance);
  surface.instance = hit.instance;
  surface.is_transmissive = (F & kFeatureShadowTransmittance) != 0 && is_transmissive(primitive);
  const bool instanced = (F & kFeatureInstances) != 0 && hit.instance != kInvalidIndex;
  if ((F & kFeatureSpheres) != 0 && get_kind(primitive.rows[0]) == PrimitiveKind::Sphere) {
    Vec3 point = madd(ray.direction, hit.u, ray.origin);
    if (instanced) point = transform_point(scene.instances[hit.instance].to_object, point);
    compute_sphere_interaction(scene, primitive, point, surface);
  } else if ((F & kFeatureCapsules) != 0 && get_kind(primitive.rows[0]) == PrimitiveKind::Capsule) {
    // Capsules are always instanced.
    const Vec3 point = transform_point(scene.instances[hit.instance].to_object,
                                       madd(ray.direction, hit.u, ray.origin));
    compute_capsule_interaction(scene, primitive, point, hit.v, surface);
  } else {
    Vec3 direction = ray.direction;
    if (instanced) direction = transform_vector(scene.instances[hit.instance].to_object, direction);
    static_cast<SurfacePoint<float>&>(surface) =
        compute_triangle_point(scene, primitive, {hit.u, hit.v}, direction);
    surface.inputs = get_triangle_inputs<F>(scene, get_geometry_index(primitive), {hit.u, hit.v});
  }
  if (instanced) transform_surface_to_world(scene.instances[hit.instance], surface);
  return surface;
}

// The origin of a ray along the unit vector `outgoing`, for a path that arrived along `incoming`.
TT_GENERIC Vector3<Real> offset_ray_origin(const SurfacePoint<Real>& surface,
                                           Vector3<Real> incoming, Vector3<Real> outgoing,
                                           Bool<Real> transmitted) {
  const Real cos_outgoing = dot(outgoing, surface.normal);
  // Unless the normals are raw, a reflection stays on the incident side even where the shading
  // normal directs it below the triangle, so that no light leaks through. Grazing reflections
  // also get the shadow terminator offset.
  const Real side = select(surface.raw_normals, copysignf(1.0F, cos_outgoing),
                           select<Real>((dot(incoming, surface.normal) < 0) != transmitted, 1, -1));
  const Real grazing =
      select<Real>(transmitted, 0, saturate(fmaf(-10.0F * side, cos_outgoing, 1.0F)));
  return madd(surface.normal, side * fmaf(surface.terminator_offset, grazing, surface.ray_offset),
              surface.position);
}

}  // namespace tiletrace
