#include "host/scene_build/albedo/albedo.h"

#include "renderer/materials/principled.h"

namespace tiletrace {
namespace {

constexpr size_t kPointCount = 233;
constexpr size_t kPaddedPointCount = (kPointCount + 7) / 8 * 8;  // a multiple of the SIMD width

// A Fibonacci lattice on the unit square, padded with zeros. It is denser toward x = 1, which the
// samplers map to the steep microfacets that cause most of the energy loss.
constexpr auto kQuadrature = [] {
  constexpr size_t kGenerator = 144;
  struct {
    std::array<float, kPaddedPointCount> x, y, weights;
  } lattice{};
  for (size_t i = 0; i < kPointCount; ++i) {
    const float t = (static_cast<float>(i) + 0.5F) / kPointCount;
    lattice.x[i] = 1.0F - t * t;
    lattice.y[i] = (static_cast<float>(i * kGenerator % kPointCount) + 0.5F) / kPointCount;
    lattice.weights[i] = 2 * t / kPointCount;
  }
  return lattice;
}();

// If `wo` is in the xz plane, the integrand is symmetric, so half of the azimuth range suffices.
Vec2 get_quadrature_point(size_t index, Vec3 wo) {
  return {kQuadrature.x[index], kQuadrature.y[index] * (wo.y == 0 ? 0.5F : 1.0F)};
}

// Calls visit(normal, weight) for the visible microfacet normals. The weights sum to 1.
template <class Visit>
void for_each_visible_normal(MicrofacetDistribution microfacet, Vec3 wo, const Visit& visit) {
  if (!microfacet.beckmann) {
    for (size_t i = 0; i < kPointCount; ++i) {
      const Vec2 u = get_quadrature_point(i, wo);
      visit(sample_ggx_normal(microfacet, kFullCap, wo, u), kQuadrature.weights[i]);
    }
    return;
  }
  // Weighting both sides of a V-cavity by projected area gives a smoother integrand than sampling.
  std::array<Vec3, 2 * kPointCount> normals;
  std::array<float, 2 * kPointCount> areas;
  float total_area = 0;
  for (size_t i = 0; i < normals.size(); i += 2) {
    float u_side = 0;
    normals[i] = sample_beckmann_normal(microfacet, wo, get_quadrature_point(i / 2, wo), u_side);
    normals[i + 1] = flip_z(-normals[i]);
    for (const size_t j : {i, i + 1}) {
      areas[j] = kQuadrature.weights[i / 2] * max(dot(wo, normals[j]), 0.0F) / normals[j].z;
      total_area += areas[j];
    }
  }
  for (size_t i = 0; i < normals.size(); ++i) {
    if (areas[i] > 0) visit(normals[i], areas[i] / total_area);
  }
}

// The probability that a microfacet that is visible from `wo` is also visible from `wi`.
float evaluate_shadowing(MicrofacetDistribution microfacet, Vec3 wo, Vec3 wi, bool correlated) {
  if (!correlated) return evaluate_smith_g1(microfacet, wi);
  return evaluate_smith_g2(microfacet, wo, wi, true) / evaluate_smith_g1(microfacet, wo);
}

struct Scattering {
  float reflectance;
  float reflection_shadowing;
  float refraction_shadowing;
};

Scattering evaluate_scattering(MicrofacetDistribution microfacet, float eta, Vec3 wo, Vec3 normal,
                               bool correlated) {
  const Refraction refraction = fresnel_dielectric(max(dot(wo, normal), 0.0F), eta);
  const Vec3 reflected = reflect(wo, normal);
  const Vec3 refracted = refract(wo, normal, eta, refraction.cos_refracted);
  return {refraction.reflectance,
          reflected.z > 0 ? evaluate_shadowing(microfacet, wo, reflected, correlated) : 0,
          refracted.z < 0 ? evaluate_shadowing(microfacet, wo, refracted, correlated) : 0};
}

float compute_glass_loss(const Scattering& scattering, float specular) {
  const float albedo = mix(scattering.refraction_shadowing, scattering.reflection_shadowing,
                           scale_glass_reflectance(scattering.reflectance, specular));
  return max(1.0F - albedo, 0.0F);
}

}  // namespace

DielectricAlbedo integrate_dielectric(MicrofacetDistribution microfacet, float eta, Vec3 wo) {
  DielectricAlbedo sum{};
  for_each_visible_normal(microfacet, wo, [&](Vec3 normal, float weight) {
    const Scattering scattering = evaluate_scattering(microfacet, eta, wo, normal, false);
    sum.reflected += weight * scattering.reflectance * scattering.reflection_shadowing;
    sum.transmitted += weight * (1.0F - scattering.reflectance) * scattering.refraction_shadowing;
  });
  return sum;
}

std::array<float, 2> integrate_ggx(MicrofacetDistribution microfacet, Vec3 wo) {
  std::array<float, 2> sums{};
  for_each_visible_normal(microfacet, wo, [&](Vec3 normal, float weight) {
    const Vec3 wi = reflect(wo, normal);
    const float shadowing = wi.z > 0 ? evaluate_shadowing(microfacet, wo, wi, true) : 0;
    sums[kGgxLoss] += weight * max(1.0F - shadowing, 0.0F);
    sums[kGgxGrazing] += weight * shadowing * schlick_weight(dot(wo, normal));
  });
  return sums;
}

// This dominates the load time of anisotropic glass. The first loop has independent iterations and
// a padded trip count, so it is vectorized; the second preserves the summation order.
[[gnu::flatten]] std::array<float, 4> integrate_glass_loss(MicrofacetDistribution microfacet,
                                                           float ior, Vec3 wo) {
  const MicrofacetDistribution ggx{microfacet.alpha_x, microfacet.alpha_y, false};
  std::array<std::array<float, kPaddedPointCount>, 4> losses;
  for (size_t i = 0; i < kPaddedPointCount; ++i) {
    const Vec3 normal = sample_ggx_normal(ggx, kFullCap, wo, get_quadrature_point(i, wo));
    const auto store_losses = [&](size_t channel, float eta) {
      const Scattering scattering = evaluate_scattering(ggx, eta, wo, normal, true);
      losses[channel][i] = compute_glass_loss(scattering, 0);
      losses[channel + kGlassReflecting][i] = compute_glass_loss(scattering, 1);
    };
    store_losses(0, ior);
    store_losses(kGlassInside, 1 / ior);
  }
  Vec4 sum{};
  for (size_t i = 0; i < kPointCount; ++i) {
    const Vec4 loss{losses[0][i], losses[1][i], losses[2][i], losses[3][i]};
    sum = sum + loss * kQuadrature.weights[i];
  }
  return {sum.x, sum.y, sum.z, sum.w};
}

std::array<float, 1> integrate_sheen(float roughness, Vec3 wo) {
  float sum = 0;
  for (size_t i = 0; i < kPointCount; ++i) {
    const Vec3 wi = sample_spherical_cap(get_quadrature_point(i, wo), 1.0F);
    sum += kQuadrature.weights[i] * evaluate_sheen(roughness, wo.z, wi.z, normalize(wo + wi));
  }
  return {sum / spherical_cap_pdf(1.0F)};
}

}  // namespace tiletrace
