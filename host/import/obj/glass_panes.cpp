#include "host/import/obj/glass_panes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "host/scene/mesh_components.h"
#include "host/scene/surface_samples.h"

namespace tiletrace::obj {
namespace {

bool is_planar(const Mesh& mesh, const std::vector<uint32_t>& triangles) {
  constexpr float kMinCosine = 0.9999F;
  Vec3 area_vector{0, 0, 0};
  double area = 0;
  for (const uint32_t triangle : triangles) {
    const Vec3 term = compute_area_vector(get_points(mesh, triangle, {}));
    area_vector += term;
    area += length(term);
  }
  return length(area_vector) >= kMinCosine * area;
}

void append_triangles(const Mesh& source, Mesh& target) {
  const auto base = static_cast<uint32_t>(target.positions.size());
  target.positions.insert(target.positions.end(), source.positions.begin(), source.positions.end());
  for (const auto& [a, b, c] : source.triangles)
    target.triangles.push_back({base + a, base + b, base + c});
}

}  // namespace

void mark_glass_panes(std::span<const Mesh> meshes, std::span<Material> materials) {
  // The faces of one solid may belong to several objects.
  std::map<uint32_t, Mesh> glass_meshes;
  for (const Mesh& mesh : meshes) {
    if (!materials[mesh.material].thin && !mesh.triangles.empty())
      append_triangles(mesh, glass_meshes[mesh.material]);
  }
  for (const auto& entry : glass_meshes) {
    const Mesh& mesh = entry.second;
    materials[entry.first].thin =
        std::ranges::all_of(find_components(mesh, kMaxComponentsPerMesh).triangles,
                            [&](const auto& triangles) { return is_planar(mesh, triangles); });
  }
}

}  // namespace tiletrace::obj
