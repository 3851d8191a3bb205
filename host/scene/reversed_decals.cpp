#include "host/scene/reversed_decals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "host/scene/coplanar_overlaps.h"
#include "host/scene/mesh_components.h"

namespace tiletrace {
namespace {

constexpr size_t kProbesPerComponent = 16;
constexpr size_t kMinOverlapCount = 15;
// Sheets that cover more of a surface are its back side.
constexpr double kMaxCoveredFraction = 0.9;

// Whether the winding has no effect on the material's appearance.
bool is_reversible(const Material& material) {
  return material.two_sided && !material.culls_back_faces && material.transmission.value == 0 &&
         (material.emits_both_sides || material.emission.value == splat(0));
}

// Caches the connected components of meshes. A component is identified by its first triangle.
class ComponentCache {
 public:
  explicit ComponentCache(const Scene& scene) : scene_(scene) {}

  const MeshComponents& get_components(const TriangleId& id) {
    const Mesh& mesh = get_mesh(scene_, id);
    const auto [entry, is_new] = components_.try_emplace(&mesh);
    if (is_new) entry->second = find_components(mesh, kMaxComponentsPerMesh);
    return entry->second;
  }

  const std::vector<uint32_t>& get_triangles(const TriangleId& id) {
    const MeshComponents& components = get_components(id);
    return components.triangles[components.triangle_components[id.triangle]];
  }

  TriangleId get_component_id(const TriangleId& id) {
    return {id.instance, id.mesh, get_triangles(id)[0]};
  }

  double compute_area(const TriangleId& id) {
    const Transform& to_world = scene_.instances[id.instance].to_world;
    double area = 0;
    for (const uint32_t triangle : get_triangles(id))
      area += length(compute_area_vector(get_points(get_mesh(scene_, id), triangle, to_world)));
    return area;
  }

 private:
  const Scene& scene_;
  std::map<const Mesh*, MeshComponents> components_;
};

// Probes each component of the reversible meshes that have an opposite-facing overlap.
std::vector<SurfaceSample> make_component_probes(const Scene& scene, const TriangleSearch& search,
                                                 ComponentCache& cache) {
  std::set<const Mesh*> visited_meshes;
  std::vector<SurfaceSample> probes;
  for (const CoplanarOverlap& overlap : find_mesh_overlaps(scene, search, Facing::Opposite)) {
    for (const TriangleId& id : overlap.triangles) {
      const Mesh& mesh = get_mesh(scene, id);
      if (!is_reversible(scene.materials[mesh.material]) || !visited_meshes.insert(&mesh).second)
        continue;
      for (const std::vector<uint32_t>& triangles : cache.get_components(id).triangles) {
        sample_surface(scene, {{&id.instance, 1}, id.mesh, triangles}, SampleDensity::PerArea,
                       kProbesPerComponent, probes);
      }
    }
  }
  return probes;
}

// The components that lie on an opposite-facing surface, by the component of that surface.
std::map<TriangleId, std::vector<TriangleId>> find_sheets(const Scene& scene,
                                                          const TriangleSearch& search,
                                                          ComponentCache& cache) {
  const auto is_opaque = [&](const Mesh& mesh) {
    return scene.materials[mesh.material].transmission.value == 0;
  };
  const std::vector<SurfaceSample> probes = make_component_probes(scene, search, cache);
  std::map<TriangleId, std::vector<TriangleId>> base_triangles;  // one for each overlapping probe
  size_t previous_probe = probes.size();
  for (const CoplanarOverlap& overlap :
       find_coplanar_overlaps(scene, search, probes, Facing::Opposite, is_opaque)) {
    if (overlap.probe == previous_probe) continue;
    previous_probe = overlap.probe;
    base_triangles[cache.get_component_id(overlap.triangles[0])].push_back(overlap.triangles[1]);
  }
  std::map<TriangleId, std::vector<TriangleId>> sheets;
  for (const auto& [sheet, triangles] : base_triangles) {
    if (triangles.size() >= kMinOverlapCount)
      sheets[cache.get_component_id(triangles[0])].push_back(sheet);
  }
  return sheets;
}

// Negates the entire tangent frame, as shading a back face does.
void reverse_triangles(Mesh& mesh, const std::vector<uint32_t>& triangles) {
  std::set<uint32_t> vertices;
  for (const uint32_t index : triangles) {
    auto& triangle = mesh.triangles[index];
    std::swap(triangle[1], triangle[2]);
    vertices.insert(triangle.begin(), triangle.end());
  }
  for (const uint32_t vertex : vertices) {
    if (!mesh.normals.empty()) mesh.normals[vertex] = -mesh.normals[vertex];
    if (!mesh.tangents.empty()) mesh.tangents[vertex] = mesh.tangents[vertex] * -1.0F;
  }
}

}  // namespace

void orient_reversed_decals(Scene& scene, const TriangleSearch& search) {
  if (std::ranges::none_of(scene.materials, is_reversible)) return;
  ComponentCache cache(scene);
  for (const auto& [base, sheets] : find_sheets(scene, search, cache)) {
    double covered_area = 0;
    for (const TriangleId& sheet : sheets) covered_area += cache.compute_area(sheet);
    if (!(covered_area < kMaxCoveredFraction * cache.compute_area(base))) continue;
    for (const TriangleId& sheet : sheets) {
      Shape& shape = scene.shapes[scene.instances[sheet.instance].shape];
      reverse_triangles(shape.meshes[sheet.mesh], cache.get_triangles(sheet));
    }
  }
}

}  // namespace tiletrace
