#include "host/scene/figure_materials.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/image/colormap.h"
#include "host/scene/bounds.h"
#include "host/scene/names.h"
#include "host/support/error.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kVerticesPerTask = 16384;
constexpr uint32_t kColormapWidth = 256;
constexpr Vec3 kMissingValueColor{0.2F, 0.2F, 0.2F};

// `is_model` is false for a scene with its own lighting, whose textured emitters are lights.
Material make_clay(const Material& source, Vec3 color, bool is_glossy, bool is_model) {
  Material clay;
  clay.kind = is_glossy ? MaterialKind::Principled : MaterialKind::Diffuse;
  clay.color.value = color;
  clay.roughness.value = 0.5F;
  clay.specular.value = 0.5F;
  clay.culls_back_faces = source.culls_back_faces;
  clay.is_camera_only = source.is_camera_only;
  clay.is_hidden_from_camera = source.is_hidden_from_camera;
  clay.blocks_shadow_rays = source.blocks_shadow_rays;
  clay.emits_both_sides = source.emits_both_sides;
  if (!is_model || source.emission.texture == kInvalidIndex) clay.emission = source.emission;
  // An opacity texture defines the outline of a leaf or a decal. A constant one imitates glass.
  if (source.opacity.texture != kInvalidIndex || source.opacity.value == 0) {
    clay.alpha_mode = source.alpha_mode;
    clay.opacity = source.opacity;
    clay.alpha_cutoff = source.alpha_cutoff;
  }
  return clay;
}

void unshare_shapes(Scene& scene) {
  uint64_t primitive_count = 0;
  for (const Instance& instance : scene.instances) {
    const Shape& shape = scene.shapes[instance.shape];
    primitive_count += count_triangles(shape) + count_capsules(shape);
  }
  constexpr uint64_t kBytesPerPrimitive = 128;
  check_allocation_size("--color-by: the size of a copy of each instance",
                        primitive_count * kBytesPerPrimitive,
                        limits::kMaxTriangleCount * kBytesPerPrimitive, {});
  std::vector<bool> is_used(scene.shapes.size());
  for (Instance& instance : scene.instances) {
    if (!is_used[instance.shape]) {
      is_used[instance.shape] = true;
      continue;
    }
    scene.shapes.push_back(Shape(scene.shapes[instance.shape]));
    instance.shape = scene.shapes.size() - 1;
  }
}

std::vector<Mesh*> list_scalar_meshes(Scene& scene) {
  std::vector<Mesh*> meshes;
  for (Shape& shape : scene.shapes) {
    for (Mesh& mesh : shape.meshes) {
      if (!mesh.scalars.empty()) meshes.push_back(&mesh);
    }
  }
  return meshes;
}

// Vertices that no primitive uses do not count.
std::array<float, 2> find_scalar_range(const std::vector<Mesh*>& meshes) {
  std::array<float, 2> range{INFINITY, -INFINITY};
  for (const Mesh* mesh : meshes) {
    const auto add_vertices = [&](const auto& vertices) {
      for (const uint32_t vertex : vertices) {
        const float value = mesh->scalars[vertex];
        if (std::isfinite(value)) range = {min(range[0], value), max(range[1], value)};
      }
    };
    std::ranges::for_each(mesh->triangles, add_vertices);
    std::ranges::for_each(mesh->capsules, add_vertices);
  }
  return range;
}

// The top row is the color map, and the bottom row the color of missing values.
uint32_t add_colormap_texture(Scene& scene, uint32_t colormap) {
  Bitmap image{.width = kColormapWidth, .height = 2, .is_linear = true};
  image.floats.assign(size_t{2} * kColormapWidth, with_w(kMissingValueColor, 1));
  for (uint32_t x = 0; x < kColormapWidth; ++x)
    image.floats[x] = with_w(evaluate_colormap(colormap, to_float(x) / (kColormapWidth - 1)), 1);
  scene.textures.push_back({.image = static_cast<uint32_t>(scene.images.size()),
                            .wrap_u = Wrap::Clamp,
                            .wrap_v = Wrap::Clamp,
                            .uv_set = 1});
  scene.images.push_back(std::make_shared<const Bitmap>(std::move(image)));
  return scene.textures.size() - 1;
}

// A triangle interpolates the scalar, as a coordinate in the color map's texture. A capsule has no
// texture coordinates, so it gets vertex colors.
void map_scalars(Mesh& mesh, uint32_t colormap, std::array<float, 2> range) {
  constexpr float kMaxPosition = 1e4F;
  const bool has_capsules = !mesh.capsules.empty();
  mesh.colors.assign(has_capsules ? mesh.scalars.size() : 0, {});
  mesh.uvs[1].resize(has_capsules ? 0 : mesh.scalars.size());
  for_each_index(mesh.scalars.size(), kVerticesPerTask, [&](size_t i) {
    const bool is_missing = std::isnan(mesh.scalars[i]);
    const float position = range[0] == range[1] || is_missing
                               ? 0.5F
                               : clamp((mesh.scalars[i] - range[0]) / (range[1] - range[0]),
                                       -kMaxPosition, kMaxPosition);
    if (has_capsules) {
      mesh.colors[i] =
          with_w(is_missing ? kMissingValueColor : evaluate_colormap(colormap, position), 1);
    } else {
      mesh.uvs[1][i] = {(0.5F + position * (kColormapWidth - 1)) / kColormapWidth,
                        is_missing ? 0.75F : 0.25F};
    }
  });
  mesh.scalars = {};
}

// `texture` is kInvalidIndex for vertex colors.
uint32_t add_colormap_material(Scene& scene, uint32_t source, uint32_t texture) {
  Material material = scene.materials[source];
  material.color = {splat(1), texture};
  material.vertex_colors = texture == kInvalidIndex;
  // The color map replaces the second UV set.
  const uint32_t opacity = material.opacity.texture;
  if (opacity != kInvalidIndex && scene.textures[opacity].uv_set != 0) material.opacity = {1};
  scene.materials.push_back(material);
  scene.material_names.push_back(make_fallback_name(scene.material_names[source] + "_colormap"));
  return scene.materials.size() - 1;
}

}  // namespace

void convert_to_clay(Scene& scene, Vec3 color, bool is_glossy) {
  for (Material& material : scene.materials)
    material = make_clay(material, color, is_glossy, scene.settings.default_lighting);
}

void store_coordinate_scalars(Scene& scene, Vec3 axis) {
  unshare_shapes(scene);
  for_each_index(scene.instances.size(), 1, [&](size_t index) {
    const Instance& instance = scene.instances[index];
    for (Mesh& mesh : scene.shapes[instance.shape].meshes) {
      mesh.scalars.resize(mesh.positions.size());
      for_each_index(mesh.scalars.size(), kVerticesPerTask, [&](size_t i) {
        mesh.scalars[i] = dot(transform_point(instance.to_world, mesh.positions[i]), axis);
      });
    }
  });
}

bool apply_colormap(Scene& scene, uint32_t colormap, std::optional<std::array<float, 2>> range) {
  const std::vector<Mesh*> meshes = list_scalar_meshes(scene);
  if (meshes.empty()) return false;
  if (!range) range = find_scalar_range(meshes);
  for_each_index(meshes.size(), 1, [&](size_t i) { map_scalars(*meshes[i], colormap, *range); });

  // Geometry without scalars may share a material, so the colored meshes get copies.
  scene.material_names.resize(scene.materials.size());
  const uint32_t colormap_texture = add_colormap_texture(scene, colormap);
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> copies;  // by material and texture
  for (Mesh* mesh : meshes) {
    const uint32_t texture = mesh->capsules.empty() ? colormap_texture : kInvalidIndex;
    const auto [entry, is_new] = copies.try_emplace({mesh->material, texture});
    if (is_new) entry->second = add_colormap_material(scene, mesh->material, texture);
    mesh->material = entry->second;
  }
  complete_names(scene);
  return true;
}

void enable_wireframe(Scene& scene) {
  for (Material& material : scene.materials) material.has_wireframe = true;
  for_each_index(scene.shapes.size(), 1, [&](size_t shape) {
    for (Mesh& mesh : scene.shapes[shape].meshes) std::ranges::sort(mesh.diagonals);
  });
}

}  // namespace tiletrace
