#include "host/scene_build/albedo/layer_loss_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "host/support/parallel.h"
#include "renderer/materials/bsdf.h"

namespace tiletrace {
namespace {

using Table = std::vector<float>;

constexpr Features kBaseFeatures = kAllFeatures & ~kFeatureIridescenceAndTranslucency;
constexpr uint32_t kSampleCount = 256;
constexpr uint32_t kPointCount = LayerLossCell::kPointCount;

// Ignores textures, whose indices still select the layout of the other tables.
struct ConstantInputs {
  static Vec3 get_color(const ColorInput& input) { return input.value; }
  static float get_scalar(const ScalarInput& input) { return input.value; }
  static Vec3 get_base_color(const Material& /*material*/) { return splat(1); }
};

bool is_textured(const auto& input) { return input.texture != kInvalidIndex; }

// A white material with only the inputs that determine the table of `source`.
Material make_tabulated_material(const Material& source) {
  const auto copy_input = [](const ScalarInput& input, bool is_axis = false) {
    return ScalarInput{is_axis && is_textured(input) ? 1.0F : saturate(input.value), input.texture};
  };
  Material white{.kind = MaterialKind::Principled,
                 .thin = !is_refractive(source),
                 .ior = clamp(source.ior, 0.0F, 100.0F),
                 .table = source.table,
                 .specular_color = {splat(max_component(clamp_color(source.specular_color.value)))},
                 .roughness = copy_input(source.roughness, true),
                 .metallic = copy_input(source.metallic, true),
                 .specular = copy_input(source.specular),
                 .transmission = copy_input(source.transmission),
                 .anisotropy = copy_input(source.anisotropy)};
  if (has_coat(source)) {
    white.clearcoat = {has_sheen(source) ? saturate(source.clearcoat.value) : 1.0F};
    white.clearcoat_roughness =
        copy_input(source.clearcoat_roughness, !has_varying_sheen_roughness(source));
  }
  if (has_sheen(source)) {
    const float weight = saturate(max_component(source.sheen_color.value));
    white.sheen_color = {splat(has_coat(source) ? weight : 1.0F)};
    white.sheen_roughness = copy_input(source.sheen_roughness, true);
  }
  return white;
}

std::pair<uint32_t, std::vector<float>> get_table_key(const Material& white) {
  std::vector<float> values{white.thin ? 1.0F : 0.0F, white.ior, white.specular_color.value.x,
                            white.sheen_color.value.x};
  for (const ScalarInput& input :
       {white.roughness, white.metallic, white.specular, white.transmission, white.anisotropy,
        white.clearcoat, white.clearcoat_roughness, white.sheen_roughness}) {
    values.insert(values.end(), {input.value, is_textured(input) ? 1.0F : 0.0F});
  }
  return {white.table, values};
}

// A rank-1 lattice in the unit cube.
Vec3 get_lattice_point(uint32_t index) {
  const auto get_coordinate = [index](uint32_t generator) {
    return (static_cast<float>(index * generator % kSampleCount) + 0.5F) / kSampleCount;
  };
  return {get_coordinate(99), get_coordinate(27), get_coordinate(1)};
}

float get_step(uint32_t index, uint32_t count) {
  return static_cast<float>(index) / static_cast<float>(count - 1);
}

// The inverse of get_layer_loss_coordinate, as a direction with z > 0.
Vec3 get_curve_direction(float x, bool inside, float ior, float azimuth) {
  const float critical = get_critical_cosine(1 / clamp_ior(ior));
  const float inside_cosine =
      x < 0.5F ? 2 * x * critical : sqrtf(mix(square(critical), 1.0F, square(2 * x - 1)));
  const float cosine = clamp(inside ? inside_cosine : x * x, 1e-4F, 1.0F);
  const float sine = safe_sqrt(1.0F - cosine * cosine);
  return {sine * cosf(azimuth), sine * sinf(azimuth), cosine};
}

// The coat and sheen of a tabulated material, for one wo.
class Layers {
 public:
  Layers(const Material& white, const float* tables, Vec3 wo)
      : tables_(tables),
        wo_(wo),
        sheen_(make_sheen(tables, white.sheen_color.value, white.sheen_roughness.value, wo)),
        coat_{{0, 0, 1}, white.clearcoat.value, white.clearcoat_roughness.value, 1} {
    coat_.transmittance = get_coat_transmittance(coat_, tables, wo);
  }

  // The base's energy that is lost. Each sample is a direction, with its fraction of the albedo.
  float integrate_base_loss(std::span<const Vec4> samples) const {
    float loss = get_transmittance(wo_);
    for (const Vec4 sample : samples) loss -= sample.w * get_transmittance(xyz(sample));
    return loss;
  }

  // The difference between what sheen removes from the base and what it reflects through the coat.
  float integrate_sheen_loss() const {
    if (sheen_.color.x == 0) return 0;
    float albedo = 0;
    for (uint32_t i = 0; i < kSampleCount; ++i) {
      // The lobe is symmetric in azimuth, and is narrowest at grazing angles.
      const Vec3 u = get_lattice_point(i);
      const float sine = safe_sqrt(1.0F - square(u.z * u.z));
      const Vec3 wi{sine * cosf(kPi * u.x), sine * sinf(kPi * u.x), u.z * u.z};
      const Vec3 wo{safe_sqrt(1.0F - square(wo_.z)), 0, wo_.z};
      const Vec3 value = add_sheen(sheen_, tables_, wo, wi, normalize(wo + wi), splat(0));
      albedo += value.x * get_coat_attenuation(coat_, tables_, wi) * (4 * kPi * u.z / kSampleCount);
    }
    return coat_.transmittance * (1.0F - get_sheen_transmittance(sheen_, sheen_.albedo)) - albedo;
  }

 private:
  float get_transmittance(Vec3 wi) const {
    const float coat = coat_.weight > 0 ? get_coat_attenuation(coat_, tables_, wi) : 1.0F;
    if (sheen_.color.x == 0) return coat;
    return coat * get_sheen_transmittance(sheen_, get_max_sheen_albedo(sheen_, tables_, wi));
  }

  const float* tables_;
  Vec3 wo_;
  SheenLayer sheen_;
  CoatLayer coat_;
};

// Samples `base` without its layers. The weights in w sum to 1, the albedo of a white material.
std::array<Vec4, kSampleCount> sample_base(Material base, const float* tables, Vec3 wo) {
  base.clearcoat = {};
  base.sheen_color = {};
  const Bsdf bsdf = make_bsdf<kBaseFeatures>(base, tables, wo, ConstantInputs{});
  std::array<Vec4, kSampleCount> samples;
  float total_weight = 0;
  for (uint32_t i = 0; i < kSampleCount; ++i) {
    const Vec3 u = get_lattice_point(i);
    const BsdfSample sample = sample_bsdf<kBaseFeatures>(bsdf, tables, wo, {u.x, u.y}, u.z);
    const bool refracted = !base.thin && sample.direction.z * wo.z < 0;
    samples[i] = with_w(sample.direction, sample.weight.x * (refracted ? square(bsdf.eta) : 1.0F));
    total_weight += samples[i].w;
  }
  for (Vec4& sample : samples) sample.w /= max(total_weight, kMinDivisor);
  return samples;
}

// The offsets of the cells along one axis, and the input's value in each.
using Axis = std::vector<std::pair<uint32_t, float>>;

Axis make_axis(bool varies, float constant, uint32_t step_count, uint32_t stride) {
  if (!varies) return {{0, constant}};
  Axis axis;
  for (uint32_t i = 0; i < step_count; ++i) axis.emplace_back(i * stride, get_step(i, step_count));
  return axis;
}

// Writes one point of one side's curve in every cell. `points` is that point in the first cell.
void fill_points(float* points, Material white, const float* tables, Vec3 wo, bool inside) {
  float& layer_roughness = has_varying_sheen_roughness(white) ? white.sheen_roughness.value
                                                              : white.clearcoat_roughness.value;
  struct LayerStep {
    uint32_t offset;
    Layers layers;
    float sheen_loss;
  };
  std::vector<LayerStep> steps;
  for (const auto& [offset, value] : make_axis(has_varying_layer_roughness(white), layer_roughness,
                                               kLayerLossStepCount, kLayerRoughnessStride)) {
    layer_roughness = value;
    const Layers layers(white, tables, wo);
    steps.push_back({offset, layers, layers.integrate_sheen_loss()});
  }
  const Axis metallic_axis =
      make_axis(is_textured(white.metallic), white.metallic.value, 2, kMetallicStride);
  for (const auto& [roughness_offset, roughness] :
       make_axis(is_textured(white.roughness), white.roughness.value, kLayerLossStepCount,
                 kRoughnessStride)) {
    for (const auto& [metallic_offset, metallic] : metallic_axis) {
      white.roughness.value = roughness;
      white.metallic.value = metallic;
      const auto samples = sample_base(white, tables, inside ? flip_z(wo) : wo);
      for (const LayerStep& step : steps) {
        const uint32_t offset = roughness_offset + metallic_offset + step.offset;
        const float loss = step.layers.integrate_base_loss(samples) + step.sheen_loss;
        points[offset] = min(points[offset], max(loss, 0.0F));
      }
    }
  }
}

// A table has no axis for the azimuth or for the other textured inputs. It holds the minimum loss
// at their extremes, so that no energy is gained.
std::vector<std::pair<Material, float>> list_materials_and_azimuths(const Material& white) {
  std::vector<std::pair<Material, float>> variants{{white, 0}};
  Material minimum = white;
  std::vector<ScalarInput*> inputs{&minimum.specular, &minimum.transmission, &minimum.anisotropy};
  if (has_varying_sheen_roughness(white)) inputs.push_back(&minimum.clearcoat_roughness);
  std::erase_if(inputs, [](const ScalarInput* input) { return !is_textured(*input); });
  // A nonzero value stays nonzero, since it selects the layout of Material::table.
  for (ScalarInput* input : inputs) input->value *= 1e-3F;
  if (!inputs.empty()) variants.emplace_back(minimum, 0);
  if (has_anisotropic_table(white)) variants.emplace_back(white, kPi / 2);
  return variants;
}

float compute_mean_loss(const float* curve, bool inside, float ior) {
  constexpr uint32_t kStepCount = 256;
  float sum = 0;
  for (uint32_t step = 0; step < kStepCount; ++step) {
    const float cosine = (static_cast<float>(step) + 0.5F) / kStepCount;
    const float x = get_layer_loss_coordinate(cosine, inside, 1 / clamp_ior(ior));
    sum += 2 * cosine * LayerLossCell::evaluate(curve, {}, 0, x);
  }
  return sum / kStepCount;
}

Table build_layer_loss_table(const Material& white, const float* tables) {
  const uint32_t size =
      has_varying_layer_roughness(white)
          ? kLayerLossStepCount * kLayerRoughnessStride
          : (is_textured(white.roughness) ? kLayerRoughnessStride : kRoughnessStride);
  Table table(size, 1.0F);
  const auto variants = list_materials_and_azimuths(white);
  for_each_index(white.thin ? kPointCount : 2 * kPointCount, 1, [&](size_t i) {
    const bool inside = i >= kPointCount;
    const auto point = static_cast<uint32_t>(i % kPointCount);
    for (const auto& [variant, azimuth] : variants) {
      const Vec3 wo = get_curve_direction(get_step(point, kPointCount), inside, white.ior, azimuth);
      fill_points(&table[(inside ? LayerLossCell::kCurveSize : 0) + point], variant, tables, wo,
                  inside);
    }
  });
  for (uint32_t start = 0; start < size; start += LayerLossCell::kCurveSize) {
    const bool inside = start % LayerLossCell::kRowSize != 0;
    table[start + kPointCount] = compute_mean_loss(&table[start], inside, white.ior);
  }
  return table;
}

}  // namespace

void append_layer_loss_tables(std::span<Material> materials, TableCache& cache,
                              std::vector<float>& tables) {
  std::map<std::pair<uint32_t, std::vector<float>>, uint32_t> index_by_key;
  std::vector<Material> tabulated;
  for (Material& material : materials) {
    material.layer_loss_table = kInvalidIndex;
    if (!has_coat(material) && !has_sheen(material)) continue;
    const Material white = make_tabulated_material(material);
    const auto [entry, is_new] = index_by_key.try_emplace(get_table_key(white), tabulated.size());
    if (is_new) tabulated.push_back(white);
    material.layer_loss_table = entry->second;  // replaced by the offset below
  }
  std::vector<Table> losses(tabulated.size());
  for_each_index(tabulated.size(), 1, [&](size_t i) {
    losses[i] = cache.get_table(get_table_key(tabulated[i]).second, [&] {
      return build_layer_loss_table(tabulated[i], tables.data());
    });
  });
  std::vector<uint32_t> offsets;
  for (const Table& table : losses) {
    offsets.push_back(tables.size());
    tables.insert(tables.end(), table.begin(), table.end());
  }
  for (Material& material : materials) {
    uint32_t& table = material.layer_loss_table;
    if (table != kInvalidIndex) table = offsets[table];
  }
}

}  // namespace tiletrace
