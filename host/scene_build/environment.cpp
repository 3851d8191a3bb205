// Builds the environment light and the piecewise-constant distribution that samples it.
#include <algorithm>
#include <bit>
#include <numeric>

#include "host/scene_build/build_stages.h"
#include "host/support/parallel.h"
#include "renderer/sampling/warp.h"
#include "renderer/textures/lookup.h"

namespace tiletrace {
namespace {

// Cells a third of a degree wide resolve the sun, and the table still fits in cache.
constexpr uint32_t kMaxColumnCount = 1024;

// Writes the CDF and its guide table to weights.size() + 1 entries. Returns the sum of the weights.
double build_cdf(std::span<const float> weights, DistributionEntry* entries) {
  const auto size = static_cast<uint32_t>(weights.size());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double sum = 0;
  for (uint32_t i = 0; i < size; ++i) {
    entries[i].start = static_cast<float>(total > 0 ? sum / total : static_cast<double>(i) / size);
    sum += weights[i];
  }
  entries[size].start = 1;
  for (uint32_t i = 0, bin = 0; i <= size; ++i) {
    const float position = static_cast<float>(i) / static_cast<float>(size);
    while (bin + 1 < size && entries[bin + 1].start <= position) ++bin;
    entries[i].guide = bin;
  }
  return total;
}

// Mitsuba interpolates luminance times sin(theta) between texel rows. Returns that over sin(theta).
float evaluate_mitsuba_density(const BoundTexture& image, float u, float latitude) {
  const auto interval_count = static_cast<float>(max(image.height, 3U) - 1);
  const auto evaluate_row = [&](float row) {
    const float v = (row + 0.5F) / static_cast<float>(image.height);
    return luminance(xyz(read_image(image, {u, v}))) * fabsf(std::sin(kPi * row / interval_count));
  };
  const float y = latitude * interval_count;
  return mix(evaluate_row(floorf(y)), evaluate_row(floorf(y) + 1), y - floorf(y)) /
         std::sin(kPi * latitude);
}

// The mean of the filtered image over a cell, from one lookup per texel and at least two per axis.
// This includes the radiance that bilinear filtering adds from a bright neighboring texel.
float compute_cell_mean(const BoundTexture& image, const EnvironmentLight& light, uint32_t column,
                        uint32_t row) {
  const uint32_t u_count = max(2U, (image.width + light.column_count - 1) / light.column_count);
  const uint32_t v_count = max(2U, (image.height + light.row_count - 1) / light.row_count);
  const auto get_coordinate = [](uint32_t index, uint32_t count) {
    return (static_cast<float>(index) + 0.5F) / static_cast<float>(count);
  };
  float sum = 0;
  for (uint32_t y = row * v_count; y < (row + 1) * v_count; ++y) {
    const float latitude = get_coordinate(y, light.row_count * v_count);
    const float v = fmaf(latitude, light.v_scale, light.v_offset);
    for (uint32_t x = column * u_count; x < (column + 1) * u_count; ++x) {
      const float u = get_coordinate(x, light.column_count * u_count);
      sum += light.is_scaled ? evaluate_mitsuba_density(image, u, latitude)
                             : average(xyz(read_image(image, {u, v})));
    }
  }
  return sum / static_cast<float>(u_count * v_count);
}

// The direction of a cell's center, in the environment's own space.
Vec3 get_cell_direction(const EnvironmentLight& light, uint32_t column, uint32_t row) {
  const auto [cosine, sine] = cos_sin(kPi * (to_float(row) + 0.5F) / to_float(light.row_count));
  const Vec2 azimuth = sample_circle((to_float(column) + 0.5F) / to_float(light.column_count));
  return {-sine * azimuth.y, cosine, sine * azimuth.x};
}

struct Distribution {
  std::vector<DistributionEntry> entries;  // in the layout of EnvironmentLight::distribution
  float integral;                          // over solid angle
};

// The distribution of the image's radiance or, with `normal`, of its irradiance on that plane.
std::shared_ptr<const Distribution> build_distribution(const BoundTexture& image,
                                                       const EnvironmentLight& light,
                                                       std::optional<Vec3> normal = {}) {
  const uint32_t row_count = light.row_count;
  const uint32_t row_size = light.column_count + 1;
  std::vector<DistributionEntry> entries(row_count + 1 + row_count * row_size);
  std::vector<float> row_weights(row_count);
  for_each_index(row_count, 4, [&](size_t row) {
    std::vector<float> weights(light.column_count);
    for (uint32_t column = 0; column < light.column_count; ++column) {
      const float cosine = normal ? dot(*normal, get_cell_direction(light, column, row)) : 1.0F;
      if (cosine > 0) weights[column] = cosine * compute_cell_mean(image, light, column, row);
    }
    const double sum = build_cdf(weights, &entries[row_count + 1 + row * row_size]);
    row_weights[row] =
        static_cast<float>(sum * std::sin(kPi * (static_cast<double>(row) + 0.5) / row_count));
  });
  const double total = build_cdf(row_weights, entries.data());
  const auto integral = static_cast<float>(total * 2 * kPi * kPi / row_count / light.column_count);
  return std::make_shared<const Distribution>(Distribution{std::move(entries), integral});
}

std::shared_ptr<const std::vector<DistributionEntry>> share_entries(
    const std::shared_ptr<const Distribution>& distribution) {
  return {distribution, &distribution->entries};
}

// Requires the environment's texture to be the last one.
void add_floor_distribution(const std::shared_ptr<const Bitmap>& source, SceneData& scene_data) {
  static WeakCache<std::shared_ptr<const Distribution>> upright_distributions[2];
  Floor& floor = scene_data.base_view.floor;
  const EnvironmentLight& light = scene_data.base_view.lights.environment;
  const Vec3 normal = normalize(transform_transposed(light.to_world, floor.normal));
  // Rotations about the floor's normal share one distribution.
  const bool is_upright = normal.y > 0.999999F && !light.is_scaled;
  const auto build = [&] {
    return build_distribution(scene_data.textures.back(), light,
                              is_upright ? Vec3{0, 1, 0} : normal);
  };
  auto& cache = upright_distributions[light.v_offset > 0 ? 1 : 0];
  cache.remove_expired();
  const auto distribution = is_upright ? cache.get_value(source, build) : build();
  scene_data.floor_distribution = share_entries(distribution);
  floor.environment_irradiance = average(light.color) * distribution->integral;
}

// Returns a linear copy without the negative and non-finite texels, one of which would invalidate
// the sampling distribution. Returns null if `image` needs no change.
std::shared_ptr<const Bitmap> make_valid_copy(const Bitmap& image) {
  const auto clamp_texel = [](Vec4 texel) { return min(max(xyz(texel), splat(0)), splat(1e15F)); };
  const auto is_valid = [&](Vec4 texel) { return clamp_texel(texel) == xyz(texel); };
  if (!needs_srgb_decoding(image) && std::ranges::all_of(image.floats, is_valid)) return nullptr;
  Bitmap copy = image;
  for (Vec4& texel : copy.floats) texel = with_w(clamp_texel(texel), 1);
  return std::make_shared<const Bitmap>(copy.is_linear ? std::move(copy)
                                                       : decode_srgb_floats(std::move(copy)));
}

EnvironmentLight make_image_light(const Scene& scene, const Bitmap& image, EnvironmentLight light) {
  light.column_count = std::clamp(std::bit_ceil(image.width), 32U, kMaxColumnCount);
  light.row_count = std::clamp(std::bit_ceil(image.height), 16U, kMaxColumnCount / 2);
  if (scene.environment && scene.environment->is_scaled) {
    light.is_scaled = true;
    light.to_world = scene.environment->to_world;
    light.to_local = inverse(light.to_world);
    // The result depends on the pdf, so the cells must be small enough to follow Mitsuba's.
    light.column_count = max(light.column_count, 256U);
    light.row_count = max(light.row_count, 128U);
  }
  if (scene.settings.environment_rows_at_poles) {
    light.v_offset = 0.5F / static_cast<float>(image.height);
    light.v_scale = 1 - 2 * light.v_offset;
  }
  return light;
}

// All scenes that share an image also share what is derived from it.
void add_environment_image(const Scene& scene, const std::shared_ptr<const Bitmap>& source,
                           SceneData& scene_data) {
  static WeakCache<std::shared_ptr<const Bitmap>> valid_copies;
  static WeakCache<std::shared_ptr<const Distribution>> distributions[2][2];
  valid_copies.remove_expired();
  const auto copy = valid_copies.get_value(source, [&source] { return make_valid_copy(*source); });

  EnvironmentLight& light = scene_data.base_view.lights.environment;
  light = make_image_light(scene, *source, light);
  light.texture = scene_data.textures.size();
  add_texture({.image = 0, .wrap_v = Wrap::Clamp, .srgb = true}, copy ? copy : source, scene_data);
  auto& cache = distributions[light.is_scaled ? 1 : 0][light.v_offset > 0 ? 1 : 0];
  cache.remove_expired();
  scene_data.environment_distribution = share_entries(cache.get_value(
      source, [&] { return build_distribution(scene_data.textures.back(), light); }));
  if (scene.floor.kind == FloorKind::ShadowCatcher) add_floor_distribution(source, scene_data);
}

}  // namespace

Features build_environment(const Scene& scene, SceneData& scene_data) {
  scene_data.textures.resize(scene.textures.size());
  scene_data.images.resize(scene.textures.size());
  scene_data.environment_distribution.reset();
  scene_data.floor_distribution.reset();
  scene_data.base_view.floor = scene.floor;
  scene_data.base_view.background = scene.background;
  EnvironmentLight& light = scene_data.base_view.lights.environment = {};
  if (!scene.environment) return 0;
  const Transform& t = scene.environment->to_world;
  light.color = scene.environment->color;
  light.to_world = {normalize(t.x), normalize(t.y), normalize(t.z), {0, 0, 0}};
  scene_data.base_view.floor.environment_irradiance = kPi * average(light.color);
  if (scene.environment->image == kInvalidIndex) return 0;
  add_environment_image(scene, scene.images[scene.environment->image], scene_data);
  return kFeaturePunctualAndEnvironmentLights | (light.is_scaled ? kFeatureLightProjections : 0);
}

}  // namespace tiletrace
