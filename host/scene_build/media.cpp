// Derives the media, and the surfaces that rays cross, from the materials.
#include <fmt/format.h>

#include <array>
#include <map>

#include "host/scene_build/build_stages.h"
#include "host/support/error.h"
#include "renderer/integrator/crossing.h"

namespace tiletrace {
namespace {

bool bounds_medium(const Material& material) {
  return is_refractive(material) || (material.alpha_mode == AlphaMode::NullScattering &&
                                     max_component(material.absorption) > 0);
}

}  // namespace

void build_media(SceneData& scene_data) {
  constexpr size_t kMaxMediumCount = 0xFFFF;  // a medium index has at most 16 bits
  scene_data.media = {{{0, 0, 0}, 1}};
  std::map<std::array<float, 4>, uint32_t> medium_indices;
  for (Material& material : scene_data.materials) {
    if (!bounds_medium(material)) continue;
    const Vec3 a = material.absorption;
    const float ior = is_refractive(material) ? material.ior : 1;
    const auto [entry, is_new] =
        medium_indices.try_emplace({a.x, a.y, a.z, ior}, scene_data.media.size());
    if (is_new) scene_data.media.push_back({a, ior});
    material.medium = entry->second;
  }
  const size_t medium_count = scene_data.media.size();
  if (medium_count > kMaxMediumCount) {
    throw Error(fmt::format("the scene has {} distinct media; the maximum is {}", medium_count - 1,
                            kMaxMediumCount - 1));
  }
  scene_data.base_view.medium_index_bits = medium_count <= 16 ? 4 : (medium_count <= 256 ? 8 : 16);
}

std::vector<bool> find_transmissive_materials(std::span<const Material> materials) {
  std::vector<bool> is_transmissive;
  for (const Material& material : materials) {
    is_transmissive.push_back(transmits_shadow_rays(material) ||
                              (is_mixture(material) && (is_transmissive[material.first] ||
                                                        is_transmissive[material.second])));
  }
  return is_transmissive;
}

}  // namespace tiletrace
