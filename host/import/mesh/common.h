// Utilities shared by the OBJ, PLY and STL importers.
#pragma once

#include <span>

#include "host/import/mesh/blocks.h"
#include "host/import/mesh/buffer.h"
#include "host/scene/scene.h"
#include "host/support/error.h"

namespace tiletrace {

// A name or a message, with the line of its first occurrence.
struct LocatedText {
  std::string text;
  size_t line = 0;
};

// The file's text without a byte-order mark. UTF-16 is an Error.
std::string_view get_utf8_text(std::string_view bytes, const std::filesystem::path& file);

// Throws Error above limits::kMaxTriangleCount triangles, or three times as many vertices.
void check_mesh_size(size_t triangle_count, size_t vertex_count, const std::filesystem::path& file);

// Converts from v = 0 at the bottom of the image, as in these formats, to the scene's convention.
void flip_v(Mesh& mesh);

// A triangle's contribution to the vertex normal at each corner. Weighting by angle (Thürmer and
// Wüthrich 1998) makes the sums independent of the triangulation.
std::array<Vec3, 3> compute_corner_normals(const std::array<Vec3, 3>& points);

// Whether colors have the range [0, 255], which files also use for floats.
bool has_byte_range(std::span<const Vec4> colors);

// Scales red, green and blue to [0, 1], and decodes them from sRGB.
void decode_colors(std::span<Vec4> colors, float max_value);

// Makes the mesh's colors the base color, or drops them if the material has a color texture.
void use_vertex_colors(Mesh& mesh, Material& material);

inline bool has_no_primitives(const Mesh& mesh) {
  return mesh.triangles.empty() && mesh.capsules.empty();
}

// Adds the scene's only shape, with one instance and node, and returns its empty meshes.
std::vector<Mesh>& add_single_shape(Scene& scene, std::string name, size_t mesh_count);

// Joins the vectors projection(part), and frees them.
template <typename Part, typename Projection = std::identity>
auto concatenate(std::vector<Part>& parts, Projection projection = {}) {
  const auto take_part = [&](size_t i) { return std::move(std::invoke(projection, parts[i])); };
  if (parts.size() == 1) return take_part(0);
  std::vector<size_t> offsets{0};
  for (Part& part : parts) offsets.push_back(offsets.back() + std::invoke(projection, part).size());
  decltype(take_part(0)) result;
  resize_prefaulted(result, offsets.back());
  run_in_parallel(parts.size(),
                  [&](size_t i) { std::ranges::copy(take_part(i), result.begin() + offsets[i]); });
  return result;
}

// The vector of generate(0) to generate(count - 1).
template <typename Generator>
auto tabulate(size_t count, const Generator& generate) {
  std::vector<decltype(generate(count))> values;
  resize_prefaulted(values, count);
  for_each_item(count, [&](size_t i) { values[i] = generate(i); });
  return values;
}

// The indices (0, 1, 2), (3, 4, 5), ... of a non-indexed triangle list.
std::vector<std::array<uint32_t, 3>> make_sequential_triangles(size_t triangle_count);

}  // namespace tiletrace
