// Named materials that together cover every lobe, and a surface point for testing them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/scene_build/albedo/tables.h"
#include "renderer/materials/bsdf.h"
#include "tests/support/chi_square.h"

namespace tiletrace {

inline std::vector<float> build_tables(std::span<Material> materials) {
  TableCache cache;
  return build_material_tables(materials, cache);
}

// The index is arbitrary, since TestInputs returns the same value for all textures.
constexpr uint32_t kTextureIndex = 0;

struct TestInputs {
  float texel;

  float read_texel(uint32_t texture) const { return texture == kInvalidIndex ? 1 : texel; }
  Vec3 get_color(const ColorInput& input) const { return input.value * read_texel(input.texture); }
  float get_scalar(const ScalarInput& input) const {
    return input.value * read_texel(input.texture);
  }
  Vec3 get_base_color(const Material& material) const { return get_color(material.color); }
};

// A material with its tables. The functions are compiled once, in examples.cpp.
struct TestSurface {
  explicit TestSurface(const Material& source);

  Bsdf get_bsdf(Vec3 wo) const;
  BsdfValue evaluate(const Bsdf& bsdf, Vec3 wo, Vec3 wi) const;
  BsdfValue evaluate(Vec3 wo, Vec3 wi) const { return evaluate(get_bsdf(wo), wo, wi); }
  BsdfSample sample(const Bsdf& bsdf, Vec3 wo, Vec2 u, float u_lobe) const;
  BsdfSample sample(const Bsdf& bsdf, Vec3 wo, TestRandom& random) const;

  // The index of refraction on the side of `w`.
  float get_ior(Vec3 w) const {
    return w.z < 0 && is_refractive(material) ? material.ior * ior_scale : 1;
  }

  Material material;
  std::vector<float> tables;
  float texel = 0.6F;
  Vec3 coat_normal{0, 0, 1};
  float ior_scale = 1;
};

const std::map<std::string, TestSurface>& get_examples();

// The directional albedo of `bsdf`, which was made from `surface` for `wo`.
Vec3 estimate_albedo(const TestSurface& surface, const Bsdf& bsdf, Vec3 wo);

inline Vec3 make_direction(float cosine, float azimuth) {
  const float sine = safe_sqrt(1 - cosine * cosine);
  return {sine * cosf(azimuth), sine * sinf(azimuth), cosine};
}

inline Vec3 sample_uniform_direction(TestRandom& random) {
  return sample_spherical_cap(random.get_2d(), 2);
}

}  // namespace tiletrace
