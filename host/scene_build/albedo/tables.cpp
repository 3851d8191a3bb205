#include "host/scene_build/albedo/tables.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <optional>

#include "host/scene_build/albedo/albedo.h"
#include "host/scene_build/albedo/layer_loss_table.h"
#include "host/support/error.h"
#include "host/support/parallel.h"
#include "renderer/materials/make_bsdf.h"

namespace tiletrace {
namespace {

using Table = std::vector<float>;

// Each distinct IOR of anisotropic glass with a roughness or anisotropy texture adds 0.5 MB.
constexpr int kMaxAnisotropicTableCount = 2000;

// The parameters that determine a material's table. The default is the shared isotropic layout.
struct TableKey {
  bool plastic = false;
  bool beckmann = false;
  bool glass = false;
  bool anisotropic = false;
  bool textured = true;  // the table has all rows or cells, instead of one for the values below
  float roughness = 0;   // for plastic, this is alpha
  float anisotropy = 0;
  float ior = 0;

  auto operator<=>(const TableKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::optional<TableKey> get_table_key(const Material& material) {
  TableKey key{.plastic = material.kind == MaterialKind::Plastic,
               .glass = material.kind == MaterialKind::Principled && is_refractive(material),
               .anisotropic = has_anisotropic_table(material),
               .textured = has_varying_roughness(material)};
  if (!key.plastic && !key.glass && !key.anisotropic) return std::nullopt;
  if (key.plastic || key.glass) key.ior = clamp_ior(material.ior);
  const float roughness = material.roughness.value;
  if (key.plastic) {
    key.beckmann = material.distribution == Distribution::Beckmann;
    if (roughness <= 0) key.textured = false;
    if (!key.textured) key.roughness = roughness <= 0 ? 0 : clamp_alpha(roughness);
  } else if (!key.textured) {
    key.roughness = saturate(roughness);
    key.anisotropy = saturate(material.anisotropy.value);
  }
  return key;
}

float get_coordinate(uint32_t index, uint32_t point_count) {
  return static_cast<float>(index) / static_cast<float>(point_count - 1);
}

Vec3 make_direction(float cos_theta) {
  return {safe_sqrt(1.0F - cos_theta * cos_theta), 0, max(cos_theta, 1e-6F)};
}

// Fills a row of an isotropic table. integrate(wo) returns one albedo per channel. Means are
// computed from the interpolated values, since lobes are normalized by those.
template <class Layout, class Integrate>
void fill_row(float* row, const Integrate& integrate) {
  for (uint32_t point = 0; point < Layout::kPointCount; ++point) {
    const auto albedos =
        integrate(make_direction(square(get_coordinate(point, Layout::kPointCount))));
    for (size_t i = 0; i < albedos.size(); ++i) row[i * Layout::kCurveSize + point] = albedos[i];
  }
  constexpr int kStepCount = 8 * (Layout::kPointCount - 1);
  for (float* curve = row; curve != row + Layout::kRowSize; curve += Layout::kCurveSize) {
    float sum = 0;
    for (int step = 0; step < kStepCount; ++step) {
      const float x = (static_cast<float>(step) + 0.5F) / kStepCount;
      sum += Layout::evaluate(curve, {}, 0, x) * 4 * x * x * x;
    }
    curve[Layout::kPointCount] = sum / kStepCount;
  }
}

// The cosine-weighted mean of one channel of an anisotropic table's cell.
float compute_grid_mean(const float* grid) {
  constexpr uint32_t kStepCount = 3 * kGridSide;
  float sum = 0;
  float total_weight = 0;
  for (uint32_t step = 0; step < kStepCount * kStepCount; ++step) {
    const uint32_t row = step / kStepCount;
    const float phi = (static_cast<float>(step % kStepCount) + 0.5F) * (kPi / 2 / kStepCount);
    const float theta = (static_cast<float>(row) + 0.5F) * (kPi / 2 / kStepCount);  // from +y
    const Vec3 w{sinf(phi) * sinf(theta), cosf(theta), cosf(phi) * sinf(theta)};
    const float weight = w.z * sinf(theta);
    sum += weight * GgxAlbedoTable::evaluate(grid, GgxAlbedoTable::find_cell(0, 0, 0), 0, w);
    total_weight += weight;
  }
  return sum / total_weight;
}

// The equivalent of fill_row for a cell of an anisotropic table.
template <class Layout, class Integrate>
void fill_cell(float* cell, const Integrate& integrate) {
  for (uint32_t point = 0; point < kGridPointCount; ++point) {
    // The inverse of get_grid_coordinates.
    const Vec3 xz = make_direction(square(get_coordinate(point % kGridSide, kGridSide)));
    const float sine = max(square(get_coordinate(point / kGridSide, kGridSide)), 1e-3F);
    const auto albedos = integrate(Vec3{xz.x * sine, safe_sqrt(1.0F - sine * sine), xz.z * sine});
    for (size_t i = 0; i < albedos.size(); ++i) cell[i * Layout::kChannelSize + point] = albedos[i];
  }
  for (float* grid = cell; grid != cell + Layout::kCellSize; grid += Layout::kChannelSize) {
    grid[kGridPointCount] = compute_grid_mean(grid);
  }
}

// The cosine-weighted mean reflectance of a smooth interface. Mitsuba's plastic is defined by these
// fits: Egan and Hilgeman's for eta < 1, and d'Eon and Irving's otherwise.
float get_diffuse_fresnel_reflectance(float eta) {
  if (eta < 1) return 0.0636F / eta + 0.6681F + eta * (0.7099F - 1.4399F * eta);
  float sum = 0;
  for (const float term : {-1.36881F, 4.98554F, -7.80989F, 6.75335F, -3.4793F, 0.919317F}) {
    sum = sum / eta + term;
  }
  return sum;
}

// Smooth plastic (alpha 0) needs only the internal reflectance.
void fill_plastic_row(float* row, MicrofacetDistribution microfacet, float ior) {
  constexpr uint32_t kPointCount = PlasticTable::kPointCount;
  float internal_reflectance = 0;
  if (microfacet.alpha_x == 0) {
    internal_reflectance = get_diffuse_fresnel_reflectance(1 / ior);
  } else {
    // The points have equal weights, as in Mitsuba, although that overweights both endpoints.
    for (uint32_t point = 0; point < kPointCount; ++point) {
      const Vec3 wo = make_direction(get_coordinate(point, kPointCount));
      // The transmittance stays below 1, so that the coat has a nonzero sampling probability.
      row[point] = min(integrate_dielectric(microfacet, ior, wo).transmitted, 0.9999F);
      internal_reflectance +=
          integrate_dielectric(microfacet, 1 / ior, wo).reflected * wo.z * 2 / kPointCount;
    }
  }
  row[kPointCount] = clamp(internal_reflectance, 0, 0.999F);
}

// Calls fill(entry, roughness, anisotropy) for each row or cell, which holds `entry_size` floats.
template <class Fill>
Table tabulate(const TableKey& key, size_t entry_size, const Fill& fill) {
  const uint32_t side = key.anisotropic ? kCellsPerAxis : kTableRowCount;
  const uint32_t entry_count = !key.textured ? 1 : (key.anisotropic ? side * side : side);
  Table table(entry_count * entry_size);
  // This may run in a static initializer. Without isolation, the waiting thread could steal a task
  // that needs the same initializer, and deadlock.
  tbb::this_task_arena::isolate([&] {
    for_each_index(entry_count, 1, [&](size_t i) {
      fill(&table[i * entry_size], key.textured ? get_coordinate(i % side, side) : key.roughness,
           key.textured ? get_coordinate(i / side, side) : key.anisotropy);
    });
  });
  return table;
}

void append_table(Table& table, const Table& suffix) {
  table.insert(table.end(), suffix.begin(), suffix.end());
}

Table build_ggx_table(const TableKey& key) {
  const size_t size = key.anisotropic ? GgxAlbedoTable::kCellSize : IsotropicGgxTable::kRowSize;
  return tabulate(key, size, [&](float* entry, float roughness, float anisotropy) {
    const MicrofacetDistribution microfacet = make_principled_distribution(roughness, anisotropy);
    const auto integrate = [&](Vec3 wo) { return integrate_ggx(microfacet, wo); };
    if (!key.anisotropic) return fill_row<IsotropicGgxTable>(entry, integrate);
    fill_cell<GgxAlbedoTable>(entry, integrate);
  });
}

// Whether a lookup of `input` can interpolate the cell at `coordinate` on the input's axis.
bool is_interpolated(const ScalarInput& input, float coordinate) {
  const uint32_t first = find_interval<kCellsPerAxis>(saturate(input.value)).index;
  const auto index = static_cast<uint32_t>(lroundf(coordinate * (kCellsPerAxis - 1)));
  return input.texture != kInvalidIndex || index == first || index == first + 1;
}

// Cells that none of `materials` can read remain zero.
Table build_glass_table(const TableKey& key, std::span<Material* const> materials) {
  const size_t size = key.anisotropic ? GlassLossTable::kCellSize : IsotropicGlassTable::kRowSize;
  return tabulate(key, size, [&](float* entry, float roughness, float anisotropy) {
    const MicrofacetDistribution microfacet = make_principled_distribution(roughness, anisotropy);
    const auto integrate = [&](Vec3 wo) { return integrate_glass_loss(microfacet, key.ior, wo); };
    if (!key.anisotropic) return fill_row<IsotropicGlassTable>(entry, integrate);
    const auto reads_cell = [&](const Material* material) {
      return is_interpolated(material->roughness, roughness) &&
             is_interpolated(material->anisotropy, anisotropy);
    };
    if (key.textured && std::ranges::none_of(materials, reads_cell)) return;
    fill_cell<GlassLossTable>(entry, integrate);
  });
}

Table build_table(const TableKey& key, std::span<Material* const> materials) {
  if (key.plastic) {
    return tabulate(key, PlasticTable::kRowSize, [&](float* row, float roughness, float) {
      const float alpha = key.textured ? clamp_alpha(square(roughness)) : roughness;
      fill_plastic_row(row, {alpha, alpha, key.beckmann}, key.ior);
    });
  }
  Table table;
  if (key.anisotropic && key.textured) {
    static const Table all_ggx_cells = build_ggx_table({.anisotropic = true});
    table = all_ggx_cells;
  } else if (key.anisotropic) {
    table = build_ggx_table(key);
  }
  if (key.glass) append_table(table, build_glass_table(key, materials));
  return table;
}

// Textured anisotropic glass fills only the cells that its materials read.
std::vector<float> make_cache_key(const TableKey& key, std::span<Material* const> materials) {
  std::vector<float> values{-1, key.roughness, key.anisotropy, key.ior};
  for (const bool flag : {key.plastic, key.beckmann, key.glass, key.anisotropic, key.textured}) {
    values.push_back(flag ? 1 : 0);
  }
  if (!key.glass || !key.anisotropic || !key.textured) return values;
  for (const Material* material : materials) {
    for (const ScalarInput& input : {material->roughness, material->anisotropy}) {
      values.push_back(input.texture != kInvalidIndex ? -1 : saturate(input.value));
    }
  }
  return values;
}

// The material-independent tables, each computed once per process.
Table build_shared_tables(std::span<const Material> materials) {
  const auto is_principled = [](const Material& material) {
    return material.kind == MaterialKind::Principled;
  };
  if (std::ranges::none_of(materials, is_principled)) return {};
  static const Table ggx_table = build_ggx_table({});
  Table tables = ggx_table;
  if (std::ranges::none_of(materials, has_sheen)) return tables;
  const auto fill_sheen_row = [](float* row, float roughness, float) {
    roughness = max(roughness, kMinSheenRoughness);
    fill_row<SheenTable>(row, [&](Vec3 wo) { return integrate_sheen(roughness, wo); });
  };
  static const Table sheen_table = tabulate({}, SheenTable::kRowSize, fill_sheen_row);
  append_table(tables, sheen_table);
  return tables;
}

}  // namespace

std::vector<float> build_material_tables(std::span<Material> materials, TableCache& cache) {
  cache.start_build();
  std::map<TableKey, std::vector<Material*>> materials_by_key;
  std::vector<TableKey> keys;  // in order of first use
  for (Material& material : materials) {
    material.table = kInvalidIndex;
    if (const std::optional<TableKey> key = get_table_key(material)) {
      if (!materials_by_key.contains(*key)) keys.push_back(*key);
      materials_by_key[*key].push_back(&material);
    }
  }
  const auto ior_count = std::ranges::count_if(
      keys, [](const TableKey& key) { return key.glass && key.anisotropic && key.textured; });
  if (ior_count > kMaxAnisotropicTableCount) {
    throw Error(fmt::format("textured anisotropic glass has {} distinct IORs; the maximum is {}",
                            ior_count, kMaxAnisotropicTableCount));
  }
  std::vector<Table> tables(keys.size());
  for_each_index(keys.size(), 1, [&](size_t i) {
    const std::vector<Material*>& users = materials_by_key.at(keys[i]);
    tables[i] = cache.get_table(make_cache_key(keys[i], users),
                                [&] { return build_table(keys[i], users); });
  });

  Table result = build_shared_tables(materials);
  for (size_t i = 0; i < keys.size(); ++i) {
    for (Material* material : materials_by_key[keys[i]]) material->table = result.size();
    append_table(result, tables[i]);
  }
  append_layer_loss_tables(materials, cache, result);
  return result;
}

}  // namespace tiletrace
