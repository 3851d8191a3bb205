#include "tests/materials/examples.h"

namespace tiletrace {

TestSurface::TestSurface(const Material& source)
    : material(source), tables(build_tables({&material, 1})) {}

Bsdf TestSurface::get_bsdf(Vec3 wo) const {
  return make_bsdf<kAllFeatures>(material, tables.data(), wo, TestInputs{texel}, coat_normal,
                                 ior_scale);
}

BsdfValue TestSurface::evaluate(const Bsdf& bsdf, Vec3 wo, Vec3 wi) const {
  return evaluate_bsdf<kAllFeatures>(bsdf, tables.data(), wo, wi);
}

BsdfSample TestSurface::sample(const Bsdf& bsdf, Vec3 wo, Vec2 u, float u_lobe) const {
  return sample_bsdf<kAllFeatures>(bsdf, tables.data(), wo, u, u_lobe);
}

BsdfSample TestSurface::sample(const Bsdf& bsdf, Vec3 wo, TestRandom& random) const {
  const Vec2 u = random.get_2d();
  return sample(bsdf, wo, u, random.get_1d());
}

// Uses a low-discrepancy sequence (Roberts's R3).
Vec3 estimate_albedo(const TestSurface& surface, const Bsdf& bsdf, Vec3 wo) {
  // Sheen is sampled by the cosine lobe, which has a high variance.
  const int sample_count = has_sheen(surface.material) ? 100'000 : 20'000;
  Vec3 sum{0, 0, 0};
  for (int i = 0; i < sample_count; ++i) {
    const auto u = [=](double step) {
      const double x = 0.5 + step * i;
      return min(static_cast<float>(x - std::floor(x)), kOneMinusEpsilon);
    };
    const BsdfSample sample = surface.sample(
        bsdf, wo, {u(0.8191725133961645), u(0.6710436067037893)}, u(0.5497004779019703));
    sum = madd(sample.weight, square(surface.get_ior(sample.direction) / surface.get_ior(wo)), sum);
  }
  return sum / static_cast<float>(sample_count);
}

namespace {

using Examples = std::map<std::string, TestSurface>;

Material make_tinted_material(MaterialKind kind, float roughness) {
  return {.kind = kind,
          .color = {{0.7F, 0.4F, 0.1F}},
          .specular_color = {{0.9F, 0.8F, 0.6F}},
          .roughness = {roughness},
          .eta = {{0.2F, 0.9F, 1.1F}},
          .k = {{3.9F, 2.4F, 2.2F}}};
}

void add_analytic(Examples& all) {
  all.emplace("diffuse", make_tinted_material(MaterialKind::Diffuse, 0));
  all.emplace("smooth_conductor", make_tinted_material(MaterialKind::Conductor, 0));
  all.emplace("smooth_glass", make_tinted_material(MaterialKind::Dielectric, 0));
  all.emplace("thin_glass", make_tinted_material(MaterialKind::ThinDielectric, 0));
  all.emplace("smooth_plastic", make_tinted_material(MaterialKind::Plastic, 0));

  Material conductor = make_tinted_material(MaterialKind::Conductor, 0.2F);
  conductor.roughness_v = {0.4F};
  Material glass = make_tinted_material(MaterialKind::Dielectric, 0.3F);
  Material plastic = make_tinted_material(MaterialKind::Plastic, 0.3F);
  all.emplace("ggx_conductor", conductor);
  all.emplace("ggx_glass", glass);
  all.emplace("ggx_plastic", plastic);

  conductor.distribution = glass.distribution = plastic.distribution = Distribution::Beckmann;
  plastic.nonlinear = true;
  all.emplace("beckmann_conductor", conductor);
  all.emplace("beckmann_glass", glass);
  all.emplace("nonlinear_beckmann_plastic", plastic);

  plastic = make_tinted_material(MaterialKind::Plastic, 0.5F);
  plastic.roughness.texture = kTextureIndex;
  all.emplace("textured_plastic", plastic);
}

void add_disney(Examples& all) {
  Material disney = make_tinted_material(MaterialKind::Disney, 0.6F);
  disney.metallic = {0.3F};
  disney.specular_tint = {0.4F};
  disney.clearcoat = {0.8F};
  disney.clearcoat_gloss = {0.1F};
  disney.sheen = {0.6F};
  disney.sheen_tint = {0.5F};
  disney.flatness = {0.3F};
  disney.anisotropy = {0.5F};
  all.emplace("disney", disney);
  disney.transmission = {0.6F};
  all.emplace("disney_glass", disney);
}

void add_principled(Examples& all) {
  Material material = make_tinted_material(MaterialKind::Principled, 0.5F);
  all.emplace("principled", material);
  material.transmission = {1};
  all.emplace("principled_thin", material);
  material.thin = false;
  all.emplace("principled_solid", material);

  material = make_tinted_material(MaterialKind::Principled, 0.8F);
  material.metallic = {1};
  all.emplace("principled_metal", material);

  material.roughness = {0.9F, kTextureIndex};
  material.metallic = {0.3F};
  material.anisotropy = {0.6F};
  material.specular = {0.7F};
  material.clearcoat = {0.8F};
  material.clearcoat_roughness = {0.4F};
  material.sheen_color = {{0.2F, 0.5F, 0.3F}};
  material.sheen_roughness = {0.5F};
  material.transmission = {0.5F};
  all.emplace("principled_layered_thin", material);
  material.thin = false;
  material.roughness = {0.6F};
  all.emplace("principled_layered_solid", material);
  material.transmission = {0};
  all.emplace("principled_tilted_coat", material).first->second.coat_normal =
      make_direction(0.8F, 2);
}

void add_film_and_translucency(Examples& all) {
  Material material = make_tinted_material(MaterialKind::Principled, 0.5F);
  material.diffuse_transmission = {0.9F, kTextureIndex};
  material.diffuse_transmission_color = {{0.2F, 0.7F, 0.1F}};
  all.emplace("translucent", material);
  material.metallic = {0.3F};
  material.iridescence = {0.8F};
  material.iridescence_ior = 1.8F;
  material.transmission = {0.5F};
  all.emplace("iridescent_translucent_thin", material);
  material.thin = false;
  all.emplace("iridescent_translucent_solid", material);
  material.transmission = material.diffuse_transmission = {0};
  all.emplace("iridescent", material);
}

void add_scaled_iors(Examples& all) {
  Material material = make_tinted_material(MaterialKind::Principled, 0.7F);
  material.thin = false;
  material.transmission = {1};
  for (const float scale : {0.4F, 0.8F, 1.03F, 1.7F}) {
    all.emplace("ior_scale_" + std::to_string(scale), material).first->second.ior_scale = scale;
  }
}

}  // namespace

const Examples& get_examples() {
  static const Examples result = [] {
    Examples all;
    add_analytic(all);
    add_disney(all);
    add_principled(all);
    add_film_and_translucency(all);
    add_scaled_iors(all);
    return all;
  }();
  return result;
}

}  // namespace tiletrace
