#include "host/batch/export/mesh_ply.h"

#include <fmt/core.h>

#include "host/scene/transform_scene.h"

namespace tiletrace {

void append_mesh(Mesh& target, const Mesh& source, const Transform& transform) {
  std::vector<uint32_t> indices(source.positions.size(), kInvalidIndex);
  const bool is_mirrored = swaps_handedness(transform);
  for (std::array<uint32_t, 3> corners : source.triangles) {
    for (uint32_t& vertex : corners) {
      if (indices[vertex] == kInvalidIndex) {
        indices[vertex] = target.positions.size();
        target.positions.push_back(transform_point(transform, source.positions[vertex]));
      }
      vertex = indices[vertex];
    }
    if (is_mirrored) std::swap(corners[1], corners[2]);
    target.triangles.push_back(corners);
  }
}

std::string encode_ply(const Mesh& mesh) {
  std::string bytes = fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
      mesh.positions.size(), mesh.triangles.size());
  for (const Vec3 position : mesh.positions) append_bytes(bytes, position);
  for (const auto& corners : mesh.triangles) append_bytes(bytes += '\3', corners);
  return bytes;
}

}  // namespace tiletrace
