// The shading frame: tangents, normal and bump maps, and the correction of invalid shading normals.
#pragma once

#include "renderer/geometry/surface.h"

namespace tiletrace {

// Partial derivatives of the position with respect to the texture coordinates.
struct Tangents {
  Vec3 dp_du;
  Vec3 dp_dv;
};

TT_FUNC Tangents get_sphere_tangents(const SphereAttributes& sphere, float radius, Vec3 normal) {
  const Vec3 outward = normal * sphere.side;
  const Vec3 azimuthal = cross(sphere.orientation.z, outward);
  const Vec3 polar = cross(normalize_or(azimuthal, sphere.orientation.y), outward);
  return {azimuthal * (2 * kPi * radius), polar * (kPi * radius)};
}

// Returns zeros if the UVs are degenerate.
TT_FUNC Tangents get_uv_tangents(const Triangle& t, const TriangleUvs& uvs) {
  const Vec2 uv_ab = uvs.corners[1] - uvs.corners[0];
  const Vec2 uv_ac = uvs.corners[2] - uvs.corners[0];
  const float area = difference_of_products(uv_ab.x, uv_ac.y, uv_ab.y, uv_ac.x);
  const float scale = fabsf(area) > 1e-20F ? 1.0F / area : 0.0F;
  return {madd(t.b - t.a, uv_ac.y, (t.c - t.a) * -uv_ab.y) * scale,
          madd(t.c - t.a, uv_ab.x, (t.b - t.a) * -uv_ac.x) * scale};
}

template <Features F>
TT_FUNC Tangents get_tangents(const SceneView& scene, const Hit& hit,
                              const SurfaceInteraction<F>& surface, bool second_uv_set) {
  const Primitive primitive = load(scene.primitives + hit.primitive);
  const uint32_t index = get_geometry_index(primitive);
  const Triangle t = get_vertices(primitive);
  if ((F & kFeatureSpheres) != 0 && get_kind(primitive.rows[0]) == PrimitiveKind::Sphere) {
    if ((F & kFeatureInstances) == 0 || hit.instance == kInvalidIndex) {
      return get_sphere_tangents(scene.spheres[index], t.b.x, surface.normal);
    }
    const Transform to_world = load(&scene.instances[hit.instance].to_world);
    const Tangents local = get_sphere_tangents(
        scene.spheres[index], t.b.x, normalize(transform_transposed(to_world, surface.normal)));
    return {transform_vector(to_world, local.dp_du), transform_vector(to_world, local.dp_dv)};
  }
  if ((F & kFeatureCapsules) != 0 && get_kind(primitive.rows[0]) == PrimitiveKind::Capsule)
    return {};
  Tangents result = get_uv_tangents(t, (second_uv_set ? scene.second_uvs : scene.uvs)[index]);
  const bool instanced = (F & kFeatureInstances) != 0 && hit.instance != kInvalidIndex;
  const Transform to_world =
      instanced ? load(&scene.instances[hit.instance].to_world) : Transform{};
  if (scene.tangents != nullptr && scene.tangents[index].handedness != 0) {
    const TriangleTangents stored = load(scene.tangents + index);
    const Vec3 corners[3] = {unpack_unit_vector<16>(stored.packed[0]),
                             unpack_unit_vector<16>(stored.packed[1]),
                             unpack_unit_vector<16>(stored.packed[2])};
    const Vec3 tangent = interpolate(corners, {hit.u, hit.v});
    // The stored bitangent points up the image, along -v.
    result = {tangent, cross(tangent, cross(t.b - t.a, t.c - t.a)) * stored.handedness};
  }
  return {transform_vector(to_world, result.dp_du), transform_vector(to_world, result.dp_dv)};
}

// The tangent follows dp_du, and `space` determines the bitangent's sign.
TT_FUNC Frame make_tangent_frame(TangentSpace space, Vec3 normal, const Tangents& tangents) {
  const Vec3 projected = madd(normal, -dot(normal, tangents.dp_du), tangents.dp_du);
  const Vec3 tangent = normalize_or(projected, make_orthonormal_frame(normal).tangent);
  const Vec3 bitangent = cross(normal, tangent);
  const bool flip = space == TangentSpace::Gltf && dot(bitangent, tangents.dp_dv) > 0;
  return {tangent, flip ? -bitangent : bitangent, normal};
}

template <Features F>
TT_FUNC Vec3 apply_normal_map(const MaterialInputs<F>& inputs, ScalarInput map,
                              const Frame& frame) {
  const Vec3 local = madd(xyz(inputs.read_texel(map.texture)), 2.0F, splat(-1.0F));
  return normalize_or(to_world(frame, {local.x * map.value, local.y * map.value, local.z}),
                      frame.normal);
}

// The gradient of the bilinear height field with respect to the surface's u and v.
template <Features F>
TT_FUNC Vec2 get_height_gradient(const MaterialInputs<F>& inputs, ScalarInput map) {
  const BoundTexture& bound = inputs.textures[map.texture];
  const Texture& texture = bound.texture;
  if (texture.image == kInvalidIndex) return {0, 0};
  const Vec2 size{static_cast<float>(bound.width), static_cast<float>(bound.height)};
  const Vec2 position = transform_uv(texture, inputs.get_uv(texture));
  const float left = (floorf(fmaf(position.x, size.x, -0.5F)) + 0.5F) / size.x;
  const float top = (floorf(fmaf(position.y, size.y, -0.5F)) + 0.5F) / size.y;
  const auto read_height = [&](float x, float y) {
    return extract_scalar(texture, read_image(bound, {x, y}));
  };
  const float dh_dx =
      (read_height(left + 1 / size.x, position.y) - read_height(left, position.y)) * size.x;
  const float dh_dy =
      (read_height(position.x, top + 1 / size.y) - read_height(position.x, top)) * size.y;
  return Vec2{fmaf(dh_dx, texture.u_axis.x, dh_dy * texture.u_axis.y),
              fmaf(dh_dx, texture.v_axis.x, dh_dy * texture.v_axis.y)} *
         map.value;
}

template <Features F>
TT_FUNC Vec3 apply_bump_map(const SurfaceInteraction<F>& surface, const Material& material,
                            const Frame& frame, const Tangents& tangents) {
  const ScalarInput map = material.bump_map;
  const Vec2 slope = get_height_gradient(surface.inputs, map);
  const Vec3 n = frame.normal;
  if (material.tangent_space == TangentSpace::Gltf) {
    // Heights are relative to the texture's width, so tiling does not change the slope.
    const Vec2 u_axis = surface.inputs.textures[map.texture].texture.u_axis;
    const float tiling = max(sqrtf(square(u_axis.x) + square(u_axis.y)), 1e-6F);
    return normalize_or(to_world(frame, {-slope.x, slope.y, tiling}), n);
  }
  const Vec3 bumped = cross(madd(n, slope.x - dot(n, tangents.dp_du), tangents.dp_du),
                            madd(n, slope.y - dot(n, tangents.dp_dv), tangents.dp_dv));
  return normalize_or(dot(bumped, surface.normal) < 0 ? -bumped : bumped, n);
}

// Bends a shading normal toward wo until the specular reflection is above the geometric surface
// (Keller et al. 2017, "The Iray Light Transport Simulation and Rendering System").
TT_GENERIC Vector3<Real> ensure_valid_reflection(Vector3<Real> shading_normal, Vector3<Real> normal,
                                                 Vector3<Real> wo) {
  using V = Vector3<Real>;
  const Real cos_wo = dot(wo, normal);
  const Real side = select<Real>(cos_wo < 0, -1, 1);
  const V reflected = madd(shading_normal, 2 * dot(wo, shading_normal), -wo);
  const Real deficit = min(0.9F * side * cos_wo, 0.01F) - side * dot(reflected, normal);
  const Bool<Real> invalid = !(deficit <= 0);
  if (!any(invalid)) return shading_normal;
  const V corrected = normalize_or(madd(normal, side * deficit, reflected), normal * side);
  return select(invalid, normalize_or((wo + corrected) * side, normal), shading_normal);
}

// Mitsuba's correction: reflects `mapped` about `unmapped` if wo is on different sides of them.
TT_FUNC Vec3 flip_invalid_normal(Vec3 mapped, Vec3 unmapped, Vec3 wo) {
  if (dot(wo, mapped) * dot(wo, unmapped) > 0) return mapped;
  return madd(unmapped, 2 * dot(mapped, unmapped), -mapped);
}

// The bump shadowing term of TangentSpace::Mitsuba (Conty Estevez et al. 2019, "A Microfacet-Based
// Shadowing Function to Solve the Bump Terminator Problem"). Both vectors are in the mapped frame.
TT_FUNC float bump_shadowing_term(Vec3 unmapped, Vec3 direction) {
  const float cosine = dot(direction, unmapped);
  if (cosine * direction.z <= 0) return 0;
  const float alpha_squared = saturate(0.125F * (1.0F / square(unmapped.z) - 1.0F));
  return 2.0F / (1.0F + sqrtf(fmaf(alpha_squared, 1.0F / square(cosine) - 1.0F, 1.0F)));
}

template <Features F>
TT_FUNC float get_anisotropy_angle(const MaterialInputs<F>& inputs, ScalarInput rotation) {
  if (rotation.texture == kInvalidIndex) return rotation.value;
  const Vec4 texel = inputs.read_texel(rotation.texture);
  return rotation.value + atan2f(fmaf(2.0F, texel.y, -1.0F), fmaf(2.0F, texel.x, -1.0F));
}

TT_FUNC bool needs_tangents(const Material& material) {
  return material.normal_map.texture != kInvalidIndex ||
         material.bump_map.texture != kInvalidIndex ||
         material.clearcoat_normal_map.texture != kInvalidIndex || material.anisotropy.value != 0 ||
         material.roughness_v.value >= 0;
}

struct ShadingFrame {
  Frame frame;
  Vec3 coat_normal{0, 0, 1};  // in `frame`; unmapped unless the coat has a normal map
};

template <Features F>
TT_FUNC ShadingFrame compute_mapped_frame(const SceneView& scene, const Hit& hit,
                                          const SurfaceInteraction<F>& surface,
                                          const Material& material, Vec3 wo) {
  const MaterialInputs<F>& inputs = surface.inputs;
  const bool mapped = material.normal_map.texture != kInvalidIndex;
  const bool second_set = mapped && scene.textures[material.normal_map.texture].texture.uv_set != 0;
  const Tangents tangents = get_tangents(scene, hit, surface, second_set);
  const Frame unmapped =
      make_tangent_frame(material.tangent_space, surface.shading_normal, tangents);

  Frame frame = unmapped;
  if (mapped) frame.normal = apply_normal_map(inputs, material.normal_map, unmapped);
  if (material.bump_map.texture != kInvalidIndex) {
    frame.normal = apply_bump_map(surface, material, frame, tangents);
  }
  Vec3 coat = unmapped.normal;
  if (material.clearcoat_normal_map.texture != kInvalidIndex) {
    coat = apply_normal_map(inputs, material.clearcoat_normal_map, unmapped);
  }
  if (!surface.raw_normals) {
    frame.normal = ensure_valid_reflection(frame.normal, surface.normal, wo);
    coat = ensure_valid_reflection(coat, surface.normal, wo);
  } else {
    frame.normal = flip_invalid_normal(frame.normal, unmapped.normal, wo);
  }
  const float angle = get_anisotropy_angle(inputs, material.anisotropy_rotation);
  const Vec3 rotated_tangent =
      madd(unmapped.tangent, cosf(angle), unmapped.bitangent * sinf(angle));
  frame = make_tangent_frame(material.tangent_space, frame.normal,
                             {rotated_tangent, -unmapped.bitangent});
  return {frame, to_local(frame, coat)};
}

// For a material that needs no tangents.
TT_GENERIC FrameOf<Real> compute_isotropic_frame(const SurfacePoint<Real>& surface,
                                                 Vector3<Real> wo) {
  Vector3<Real> normal = surface.shading_normal;
  set_where(!surface.raw_normals, normal,
            [&] { return ensure_valid_reflection(normal, surface.normal, wo); });
  return make_orthonormal_frame(normal);
}

template <Features F>
TT_FUNC ShadingFrame compute_shading_frame(const SceneView& scene, const Hit& hit,
                                           const SurfaceInteraction<F>& surface,
                                           const Material& material, Vec3 wo) {
  if constexpr ((F & kFeatureTangentFrames) != 0) {
    if (needs_tangents(material)) return compute_mapped_frame(scene, hit, surface, material, wo);
  }
  return {compute_isotropic_frame(surface, wo)};
}

}  // namespace tiletrace
