#include "host/import/ply/capsules.h"

#include "host/scene/capsules.h"

namespace tiletrace::ply {
namespace {

// A mesh with the selected vertices, and the attributes that capsules have.
Mesh select_vertices(const Mesh& vertices, std::span<const uint32_t> selection) {
  const auto gather = [&selection](const auto& values) {
    return tabulate(values.empty() ? 0 : selection.size(),
                    [&](size_t i) { return values[selection[i]]; });
  };
  Mesh mesh;
  mesh.positions = gather(vertices.positions);
  mesh.colors = gather(vertices.colors);
  mesh.scalars = gather(vertices.scalars);
  return mesh;
}

// Each edge gets two vertices of its own, which can hold the edge's attributes.
Mesh make_line_mesh(const Mesh& vertices, const Edges& edges) {
  const size_t vertex_count = edges.vertices.size();
  Mesh mesh = select_vertices(vertices, edges.vertices);
  mesh.capsules = tabulate(vertex_count / 2, [](size_t i) {
    return std::array{static_cast<uint32_t>(2 * i), static_cast<uint32_t>(2 * i + 1)};
  });
  if (!edges.colors.empty())
    mesh.colors = tabulate(vertex_count, [&](size_t i) { return edges.colors[i / 2]; });
  if (!edges.scalars.empty())
    mesh.scalars = tabulate(vertex_count, [&](size_t i) { return edges.scalars[i / 2]; });
  return mesh;
}

std::vector<uint32_t> find_isolated_vertices(size_t vertex_count, const Faces& faces,
                                             const Edges& edges) {
  std::vector<bool> is_used(vertex_count);
  for (const uint32_t vertex : edges.vertices) is_used[vertex] = true;
  for (const TriangleIndices& triangle : faces.triangles) {
    for (const uint32_t vertex : triangle) is_used[vertex] = true;
  }
  std::vector<uint32_t> isolated;
  for (uint32_t vertex = 0; vertex < vertex_count; ++vertex) {
    if (!is_used[vertex]) isolated.push_back(vertex);
  }
  return isolated;
}

}  // namespace

std::vector<Mesh> make_capsule_meshes(Mesh vertices, const Faces& faces, const Edges& edges) {
  std::vector<Mesh> meshes;
  if (!edges.vertices.empty()) meshes.push_back(make_line_mesh(vertices, edges));
  if (!edges.vertices.empty() || !faces.triangles.empty()) {
    vertices =
        select_vertices(vertices, find_isolated_vertices(vertices.positions.size(), faces, edges));
  }
  convert_to_points(vertices);
  if (!vertices.capsules.empty()) meshes.push_back(std::move(vertices));
  return meshes;
}

}  // namespace tiletrace::ply
