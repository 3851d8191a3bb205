// A path vertex: the resolved material, shading frame and BSDF at a hit.
#pragma once

#include "renderer/integrator/medium_stack.h"
#include "renderer/integrator/path.h"
#include "renderer/lights/light_tree.h"
#include "renderer/materials/bsdf.h"
#include "renderer/materials/shading_frame.h"

namespace tiletrace {

TT_FUNC bool is_mixture(const Material& material) {
  return material.kind == MaterialKind::Blend || material.kind == MaterialKind::FrontAndBack;
}

// Resolves masks and mixtures stochastically. Returns null if the path passes through.
template <Features F, class SamplerType>
TT_FUNC const Material* select_material(const SceneView& scene, const Hit& hit,
                                        SurfaceInteraction<F>& surface, Vec3 wo,
                                        const SamplerType& sampler, uint32_t dimension) {
  const Material* material = scene.materials + surface.material;
  if constexpr ((F & kFeatureAnalyticBsdfs) == 0) return material;
  const auto is_leaf = [](const Material& m) {
    return (F & kFeatureMaterialMixtures) == 0 || !is_mixture(m);
  };
  if (material->alpha_mode != AlphaMode::NullScattering && is_leaf(*material)) return material;

  float u = sampler.get_2d(dimension).x;
  while (true) {
    const bool masked = material->alpha_mode == AlphaMode::NullScattering;
    if (masked && !sample_bernoulli(surface.inputs.get_opacity(*material), u)) return nullptr;
    if (is_leaf(*material)) return material;
    if (needs_tangents(*material) && surface.unmapped_normal == splat(0))
      surface.unmapped_normal = surface.shading_normal;
    surface.shading_normal = compute_shading_frame(scene, hit, surface, *material, wo).frame.normal;
    const bool second =
        material->kind == MaterialKind::Blend
            ? sample_bernoulli(saturate(surface.inputs.get_scalar(material->blend)), u)
            : dot(wo, surface.shading_normal) < 0;
    material = scene.materials + (second ? material->second : material->first);
  }
}

template <Features F>
struct Vertex {
  const SurfaceInteraction<F>& surface;
  const Material& material;
  Frame frame;
  Vec3 wo;  // in `frame`, as are the methods' directions
  Bsdf bsdf;
  uint32_t packed_light_context;
  Vec3 coat_normal;

  TT_FUNC bool needs_light_sample() const { return has_non_delta_lobe<F>(bsdf); }

  TT_FUNC BsdfValue evaluate(const SceneView& scene, Vec3 direction) const {
    return evaluate_bsdf<F>(bsdf, scene.material_tables, wo, direction);
  }

  TT_FUNC BsdfSample sample(const SceneView& scene, Vec2 u, float u_lobe) const {
    return sample_bsdf<F>(bsdf, scene.material_tables, wo, u, u_lobe);
  }

  // A factor of the BSDF. Mitsuba has no coat normal maps, so coat_normal is the unmapped normal.
  TT_FUNC float get_bump_shadowing(Vec3 direction) const {
    if ((F & kFeatureTangentFrames) == 0 || material.tangent_space == TangentSpace::Gltf) return 1;
    const float term = bump_shadowing_term(coat_normal, direction);
    if ((F & kFeatureMaterialMixtures) == 0 || surface.unmapped_normal == splat(0)) return term;
    const Frame mixture_frame = make_orthonormal_frame(coat_normal);
    const Vec3 unmapped = to_local(mixture_frame, to_local(frame, surface.unmapped_normal));
    return term * bump_shadowing_term(unmapped, to_local(mixture_frame, direction));
  }

  TT_FUNC uint32_t get_next_media(const SceneView& scene, const Path& path, Vec3 direction) const {
    if (!(direction.z * wo.z < 0)) return path.media;
    return cross_medium_boundary<F>(scene, material, path.media, direction.z < 0);
  }
};

// The inverse of unpack_light_context.
TT_GENERIC Word<Real> pack_light_context(const FrameOf<Real>& frame, Vector3<Real> wo,
                                         Bool<Real> transmissive, Bool<Real> near_specular) {
  Vector3<Real> axis = select(wo.z < 0, -frame.normal, frame.normal);
  set_where(near_specular, axis, [&] { return to_world(frame, -flip_z(wo)); });
  const Word<Real> packed =
      pack_unit_vector<8>(axis) | select<Word<Real>>(near_specular, kNearSpecularBit, 0U);
  return select<Word<Real>>(transmissive, kOmnidirectional, packed);
}

template <Features F>
TT_FUNC Vertex<F> make_vertex(const SceneView& scene, const Hit& hit,
                              const SurfaceInteraction<F>& surface, const Material& material,
                              Vec3 direction, float ior_scale = 1) {
  const ShadingFrame shading = compute_shading_frame(scene, hit, surface, material, -direction);
  const Vec3 wo = to_local(shading.frame, -direction);
  const Bsdf bsdf = make_bsdf<F>(material, scene.material_tables, wo, surface.inputs,
                                 shading.coat_normal, ior_scale);
  const uint32_t context =
      pack_light_context(shading.frame, wo, has_transmission<F>(bsdf), is_near_specular<F>(bsdf));
  return {surface, material, shading.frame, wo, bsdf, context, shading.coat_normal};
}

}  // namespace tiletrace
