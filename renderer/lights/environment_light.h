// The environment light: a constant, or an importance-sampled latitude-longitude map.
#pragma once

#include "renderer/sampling/warp.h"
#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"
#include "renderer/textures/lookup.h"

namespace tiletrace {

// Inverts a CDF of `size` bins. Returns a position in [0, 1), and multiplies `pdf` by its pdf.
// Unlike an alias table, the guide table preserves stratification. The search takes 1-2 steps.
TT_FUNC float invert_cdf(const DistributionEntry* entries, uint32_t size, float u, uint32_t& bin,
                         float& pdf) {
  const auto bin_count = static_cast<float>(size);
  const auto cell = static_cast<uint32_t>(u * bin_count);  // exact, as sizes are powers of two
  uint32_t high = entries[cell + 1].guide;
  bin = entries[cell].guide;
  while (bin < high) {
    const uint32_t middle = (bin + high + 1) / 2;
    if (entries[middle].start <= u) {
      bin = middle;
    } else {
      high = middle - 1;
    }
  }
  const float width = entries[bin + 1].start - entries[bin].start;
  pdf *= width * bin_count;
  return (static_cast<float>(bin) + min((u - entries[bin].start) / width, 0.9999F)) / bin_count;
}

TT_FUNC const DistributionEntry* get_conditional_cdf(const EnvironmentLight& light, uint32_t row) {
  return light.distribution + (light.row_count + 1) + row * (light.column_count + 1);
}

TT_FUNC Vec3 read_environment_map(const SceneView& scene, Vec2 uv) {
  const EnvironmentLight& light = scene.lights.environment;
  const Vec2 position{uv.x, fmaf(uv.y, light.v_scale, light.v_offset)};
  return light.color * xyz(read_image(scene.textures[light.texture], position));
}

TT_FUNC float uv_to_solid_angle_pdf(float pdf, float sine) {
  return pdf / (2 * kPi * kPi * max(sine, 1e-7F));
}

template <Features F>
TT_FUNC bool is_scaled(const EnvironmentLight& light) {
  return (F & kFeatureLightProjections) != 0 && light.is_scaled;
}

template <Features F>
TT_FUNC LightSample sample_environment(const SceneView& scene, Vec2 u) {
  const EnvironmentLight& light = scene.lights.environment;
  float pdf = 1;
  uint32_t row;
  uint32_t column;
  const float y = invert_cdf(light.distribution, light.row_count, u.y, row, pdf);
  const float x = invert_cdf(get_conditional_cdf(light, row), light.column_count, u.x, column, pdf);
  const auto [cosine, sine] = cos_sin(kPi * y);
  const Vec2 azimuth = sample_circle(x);
  const Vec3 local{-sine * azimuth.y, cosine, sine * azimuth.x};
  LightSample sample{transform_vector(light.to_world, local), read_environment_map(scene, {x, y}),
                     uv_to_solid_angle_pdf(pdf, sine)};
  if (is_scaled<F>(light)) {
    // In Mitsuba, the direction's length multiplies both a diffuse BSDF's value and its pdf.
    const float scale = length(sample.direction);
    sample.direction = sample.direction / scale;
    sample.pdf /= scale;
  }
  return sample;
}

template <class Real>
struct EnvironmentValueOf {
  Vector3<Real> radiance;
  Real pdf;  // of sample_environment
};

template <Features F>
TT_FUNC EnvironmentValueOf<float> evaluate_environment(const SceneView& scene, Vec3 direction) {
  const EnvironmentLight& light = scene.lights.environment;
  if ((F & kFeaturePunctualAndEnvironmentLights) == 0 || light.texture == kInvalidIndex)
    return {light.color, 0};
  const Vec3 local = is_scaled<F>(light) ? transform_vector(light.to_local, direction)
                                         : transform_transposed(light.to_world, direction);
  const float sine = sqrtf(square(local.x) + square(local.z));
  const Vec2 uv{
      fmaf(atan2f(-local.x, local.z), 0.5F * kInvPi, 0.5F),
      atan2f(is_scaled<F>(light) ? safe_sqrt(1 - square(local.y)) : sine, local.y) * kInvPi};
  const auto get_bin_pdf = [](const DistributionEntry* entries, uint32_t size, float position,
                              uint32_t& bin) {
    const auto bin_count = static_cast<float>(size);
    bin = min(static_cast<uint32_t>(max(position, 0.0F) * bin_count), size - 1);
    return (entries[bin + 1].start - entries[bin].start) * bin_count;
  };
  uint32_t row;
  uint32_t column;
  const float marginal_pdf = get_bin_pdf(light.distribution, light.row_count, uv.y, row);
  const float conditional_pdf =
      get_bin_pdf(get_conditional_cdf(light, row), light.column_count, uv.x, column);
  return {read_environment_map(scene, uv),
          uv_to_solid_angle_pdf(marginal_pdf * conditional_pdf, sine)};
}

}  // namespace tiletrace
