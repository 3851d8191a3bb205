// Finds the emissive primitives of a group, and estimates their intensities.
#include <algorithm>

#include "host/scene_build/lights.h"
#include "host/support/parallel.h"
#include "renderer/lights/area_light.h"
#include "renderer/sampling/sobol.h"

namespace tiletrace {
namespace {

// Uses about one texture lookup per 16 texels. A triangle whose estimate is 0 is not sampled as a
// light, and contributes through BSDF sampling alone.
float estimate_mean_radiance(const SceneView& scene, const Material& material, uint32_t triangle) {
  const ColorInput& emission = material.emission;
  if (emission.texture == kInvalidIndex) return average(emission.value);
  const BoundTexture& texture = scene.textures[emission.texture];
  const Vec2* uvs = (texture.texture.uv_set == 0 ? scene.uvs : scene.second_uvs)[triangle].corners;
  const Vec2 a = uvs[1] - uvs[0];
  const Vec2 b = uvs[2] - uvs[0];
  const float texel_count = 0.5F * fabsf(a.x * b.y - a.y * b.x) *
                            static_cast<float>(texture.width) * static_cast<float>(texture.height);
  const auto sample_count = static_cast<uint32_t>(clamp(texel_count / 16, 16, 1024));
  float sum = 0;
  for (uint32_t i = 0; i < sample_count; ++i) {
    const Vec2 weights = sample_triangle(Sampler{0, i}.get_2d(0));
    sum += average(get_triangle_inputs<kAllFeatures>(scene, triangle, weights).get_color(emission));
  }
  return sum / static_cast<float>(sample_count);
}

Light make_area_light(const Primitive& primitive) {
  const Triangle t = get_vertices(primitive);
  const bool is_sphere = get_kind(primitive.rows[0]) == PrimitiveKind::Sphere;
  return {t.a, is_sphere ? LightKind::Sphere : LightKind::MeshTriangle,
          t.b, {get_material_index(primitive)},
          t.c, {get_geometry_index(primitive)}};
}

LightSource make_area_source(const SceneView& scene, const Light& light, uint32_t emitter_number) {
  const Triangle t{light.a, light.b, light.c};
  const Material& material = scene.materials[light.material];
  if (light.kind == LightKind::Sphere) {
    const float intensity = average(material.emission.value) * kPi * square(t.b.x);
    return {light, emitter_number, {t.a - t.b, t.a + t.b}, splat(0), intensity};
  }
  const Vec3 doubled_area = cross(t.b - t.a, t.c - t.a);
  const Vec3 normal = normalize_or(doubled_area, splat(0));
  const Vec3 axis = material.emits_both_sides ? splat(0) : normal;
  const float intensity =
      estimate_mean_radiance(scene, material, light.index) * 0.5F * dot(doubled_area, normal);
  return {light, emitter_number, merge(merge({t.a, t.a}, t.b), t.c), axis, intensity};
}

// Returns the indices of the emissive triangles and spheres in ascending order, split into chunks.
std::vector<std::vector<uint32_t>> find_emissive_primitives(std::span<const Primitive> group,
                                                            std::span<const Material> materials) {
  if (group.size() > materials.size() && std::ranges::none_of(materials, is_emissive)) return {};
  constexpr size_t kChunkSize = 16384;
  std::vector<std::vector<uint32_t>> chunks((group.size() + kChunkSize - 1) / kChunkSize);
  for_each_index(chunks.size(), 1, [&](size_t chunk) {
    for (size_t i = chunk * kChunkSize; i < std::min(group.size(), (chunk + 1) * kChunkSize); ++i) {
      const PrimitiveKind kind = get_kind(group[i].rows[0]);
      if ((is_triangle(kind) || kind == PrimitiveKind::Sphere) &&
          is_emissive(materials[get_material_index(group[i])])) {
        chunks[chunk].push_back(i);
      }
    }
  });
  return chunks;
}

}  // namespace

bool is_emissive(const Material& material) {
  return max_component(material.emission.value) > 0 || material.kind == MaterialKind::Unlit;
}

Emitters find_emitters(std::span<Primitive> group, const SceneData& scene_data) {
  Emitters emitters;
  for (const std::vector<uint32_t>& chunk : find_emissive_primitives(group, scene_data.materials)) {
    for (const uint32_t index : chunk) {
      float& tag = group[index].rows[2].w;
      tag = uint_as_float((float_as_uint(tag) & ~kTagMask) | emitters.sources.size());
      emitters.sources.emplace_back().light = make_area_light(group[index]);
    }
  }
  update_emitters(emitters, scene_data);
  for (const LightSource& source : emitters.sources)
    emitters.bounds = merge(emitters.bounds, source.box);
  return emitters;
}

void update_emitters(Emitters& emitters, const SceneData& scene_data) {
  const SceneView scene = scene_data.get_host_view();
  for_each_index(emitters.sources.size(), 1024, [&](size_t i) {
    emitters.sources[i] = make_area_source(scene, emitters.sources[i].light, i);
  });
  emitters.shape_lights.reset();
}

}  // namespace tiletrace
