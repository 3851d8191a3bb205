#include "host/import/mesh/common.h"

#include <fmt/core.h>

#include "host/scene/names.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {

std::string_view get_utf8_text(std::string_view bytes, const std::filesystem::path& file) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Error({file}, "the file is UTF-16 text; save it as UTF-8");
  }
  return skip_bom(bytes);
}

void check_mesh_size(size_t triangle_count, size_t vertex_count,
                     const std::filesystem::path& file) {
  if (triangle_count <= limits::kMaxTriangleCount && vertex_count <= 3 * limits::kMaxTriangleCount)
    return;
  throw Error({file}, triangle_count > limits::kMaxTriangleCount
                          ? fmt::format("triangle count {} exceeds the limit of {}", triangle_count,
                                        limits::kMaxTriangleCount)
                          : fmt::format("vertex count {} exceeds the limit of {}", vertex_count,
                                        3 * limits::kMaxTriangleCount));
}

void flip_v(Mesh& mesh) {
  std::vector<Vec2>& uvs = mesh.uvs[0];
  for_each_item(uvs.size(), [&](size_t i) { uvs[i].y = 1 - uvs[i].y; });
}

std::array<Vec3, 3> compute_corner_normals(const std::array<Vec3, 3>& points) {
  std::array<Vec3, 3> edges;
  for (int k = 0; k < 3; ++k) edges[k] = normalize_or(points[(k + 1) % 3] - points[k], splat(0));
  const Vec3 normal = normalize_or(cross(edges[0], edges[1]), splat(0));
  const auto weight_normal = [&](int k) {
    return normal * std::acos(clamp(-dot(edges[k], edges[(k + 2) % 3]), -1, 1));
  };
  return {weight_normal(0), weight_normal(1), weight_normal(2)};
}

bool has_byte_range(std::span<const Vec4> colors) {
  return any_of_items(colors.size(), [&](size_t i) { return max_component(xyz(colors[i])) >= 2; });
}

void decode_colors(std::span<Vec4> colors, float max_value) {
  const auto decode_channel = [&](float value) {
    return srgb_to_linear(saturate(value / max_value));
  };
  for_each_item(colors.size(), [&](size_t i) {
    colors[i] = {decode_channel(colors[i].x), decode_channel(colors[i].y),
                 decode_channel(colors[i].z), colors[i].w};
  });
}

void use_vertex_colors(Mesh& mesh, Material& material) {
  if (material.color.texture != kInvalidIndex) mesh.colors.clear();
  material.vertex_colors = !mesh.colors.empty();
  if (material.vertex_colors) material.color.value = splat(1);
}

std::vector<Mesh>& add_single_shape(Scene& scene, std::string name, size_t mesh_count) {
  scene.instances.push_back({.node = add_node(scene, {std::move(name)})});
  return scene.shapes.emplace_back(Shape{std::vector<Mesh>(mesh_count)}).meshes;
}

std::vector<std::array<uint32_t, 3>> make_sequential_triangles(size_t triangle_count) {
  return tabulate(triangle_count, [](size_t triangle) {
    const auto first = static_cast<uint32_t>(3 * triangle);
    return std::array{first, first + 1, first + 2};
  });
}

}  // namespace tiletrace
