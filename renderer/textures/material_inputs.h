// The values of a material's parameters at one point of a surface.
#pragma once

#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"
#include "renderer/textures/lookup.h"

namespace tiletrace {

template <Features F>
struct MaterialInputs {
  const BoundTexture* textures;
  Vec2 uv{0, 0};
  Vec2 second_uv{0, 0};
  Vec4 vertex_color{1, 1, 1, 1};

  TT_FUNC Vec2 get_uv(const Texture& texture) const {
    return (F & kFeatureVertexAttributes) != 0 && texture.uv_set != 0 ? second_uv : uv;
  }

  TT_FUNC Vec4 read_texel(uint32_t texture) const {
    return read_texture(textures[texture], get_uv(textures[texture].texture));
  }

  TT_FUNC Vec3 get_color(const ColorInput& stored) const {
    const ColorInput input = load(&stored);
    if ((F & kFeatureTextures) == 0 || input.texture == kInvalidIndex) return input.value;
    return input.value * xyz(read_texel(input.texture));
  }

  TT_FUNC float get_scalar(ScalarInput input) const {
    if ((F & kFeatureTextures) == 0 || input.texture == kInvalidIndex) return input.value;
    return input.value * extract_scalar(textures[input.texture].texture, read_texel(input.texture));
  }

  TT_FUNC Vec3 get_base_color(const Material& material) const {
    const Vec3 color = get_color(material.color);
    const bool has_vertex_color = (F & kFeatureVertexAttributes) != 0 && material.vertex_colors;
    return has_vertex_color ? color * xyz(vertex_color) : color;
  }

  // The probability that a ray stops at the surface.
  TT_FUNC float get_opacity(const Material& material) const {
    if (material.alpha_mode == AlphaMode::Opaque) return 1;
    const bool has_vertex_alpha = (F & kFeatureVertexAttributes) != 0 && material.vertex_colors;
    const float opacity = get_scalar(material.opacity) * (has_vertex_alpha ? vertex_color.w : 1.0F);
    if (material.alpha_mode != AlphaMode::Cutout) return saturate(opacity);
    return opacity < material.alpha_cutoff ? 0.0F : 1.0F;
  }
};

template <class Value, class Real = float>
TT_FUNC Value interpolate(const Value* vertex_values, Vector2<Real> barycentrics) {
  return vertex_values[0] * (1.0F - barycentrics.x - barycentrics.y) +
         vertex_values[1] * barycentrics.x + vertex_values[2] * barycentrics.y;
}

template <Features F>
TT_FUNC MaterialInputs<F> get_triangle_inputs(const SceneView& scene, uint32_t triangle,
                                              Vec2 barycentrics) {
  MaterialInputs<F> inputs{scene.textures};
  if ((F & kFeatureTextures) != 0 && scene.uvs != nullptr) {
    inputs.uv = interpolate(scene.uvs[triangle].corners, barycentrics);
  }
  if ((F & kFeatureVertexAttributes) != 0 && scene.second_uvs != nullptr) {
    inputs.second_uv = interpolate(scene.second_uvs[triangle].corners, barycentrics);
  }
  if ((F & kFeatureVertexAttributes) != 0 && scene.colors != nullptr) {
    inputs.vertex_color = interpolate(scene.colors[triangle].corners, barycentrics);
  }
  return inputs;
}

// `outward` is the unit vector from the center to the surface point.
template <Features F>
TT_FUNC MaterialInputs<F> get_sphere_inputs(const SceneView& scene, uint32_t sphere, Vec3 outward) {
  MaterialInputs<F> inputs{scene.textures};
  if ((F & kFeatureTextures) != 0 && scene.uvs != nullptr) {
    const Vec3 local = transform_transposed(scene.spheres[sphere].orientation, outward);
    const float u = atan2f(local.y, local.x) * (0.5F * kInvPi);
    inputs.uv = {u < 0 ? u + 1 : u, acosf(clamp(local.z, -1.0F, 1.0F)) * kInvPi};
    inputs.second_uv = inputs.uv;
  }
  return inputs;
}

}  // namespace tiletrace
