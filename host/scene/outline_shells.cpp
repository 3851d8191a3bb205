#include "host/scene/outline_shells.h"

#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "host/scene/mesh_components.h"
#include "host/scene/names.h"
#include "host/scene/transform_scene.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kProbesPerMesh = 64;
constexpr double kMinHitFraction = 0.6;
// The maximum gap between a shell and its model, in units of the shell's volume / area. That ratio
// is at most half of a room's height, so a floor's probes never reach the ceiling.
constexpr double kMaxRelativeGap = 1.25;
// A smaller gap, relative to the coordinates, is that of faces stored twice with opposite winding.
constexpr float kMinRelativeGap = 0x1p-19F;

// Surface integrals of 1, x, n and dot(x, n).
struct SurfaceMoments {
  double area = 0;
  Vec3 position{0, 0, 0};
  Vec3 normal{0, 0, 0};
  double flux = 0;

  friend SurfaceMoments operator+(const SurfaceMoments& a, const SurfaceMoments& b) {
    return {a.area + b.area, a.position + b.position, a.normal + b.normal, a.flux + b.flux};
  }
};

// The signed volume divided by the area. The volume of an open mesh is relative to its centroid.
// An empty `triangles` selects the entire mesh.
double compute_volume_per_area(const Mesh& mesh, std::span<const uint32_t> triangles,
                               Transform to_world) {
  const auto get_triangle = [&](size_t i) { return triangles.empty() ? i : triangles[i]; };
  const size_t count = triangles.empty() ? mesh.triangles.size() : triangles.size();
  to_world.origin = -transform_vector(to_world, mesh.positions[mesh.triangles[get_triangle(0)][0]]);
  const SurfaceMoments total = tbb::parallel_deterministic_reduce(
      tbb::blocked_range<size_t>(0, count, 4096), SurfaceMoments{},
      [&](const tbb::blocked_range<size_t>& range, SurfaceMoments sum) {
        for (size_t i = range.begin(); i != range.end(); ++i) {
          const TrianglePoints points = get_points(mesh, get_triangle(i), to_world);
          const Vec3 area_vector = compute_area_vector(points);
          const Vec3 center = (points[0] + points[1] + points[2]) / 3;
          const float area = length(area_vector);
          sum = sum + SurfaceMoments{area, center * area, area_vector, dot(center, area_vector)};
        }
        return sum;
      },
      std::plus<>());
  const Vec3 centroid = total.position / static_cast<float>(total.area);
  const double volume = (total.flux - dot(centroid, total.normal)) / 3;
  return (swaps_handedness(to_world) ? -volume : volume) / total.area;
}

// A mesh or a connected component, in the first instance of its shape.
struct Candidate {
  TriangleId id;
  std::vector<uint32_t> triangles;  // sorted; empty: the entire mesh
  float max_gap = 0;
  bool is_shell = false;
};

bool can_be_shell(const Material& material, ShellMaterials materials) {
  constexpr float kMaxBlackValue = 0.05F;
  // The inner wall of a glass vessel is also inverted, and close to the vessel's contents.
  if (material.transmission.value != 0) return false;
  if (materials == ShellMaterials::SingleSided) return material.culls_back_faces;
  return max_component(material.color.value) <= kMaxBlackValue &&
         material.emission.value == splat(0) && material.alpha_mode == AlphaMode::Opaque;
}

// Sets max_gap, and removes the candidates whose signed volume is not negative.
void keep_inverted_candidates(const Scene& scene, std::vector<Candidate>& candidates) {
  for_each_index(candidates.size(), 1, [&](size_t i) {
    Candidate& candidate = candidates[i];
    const Transform& to_world = scene.instances[candidate.id.instance].to_world;
    candidate.max_gap = static_cast<float>(
        -kMaxRelativeGap *
        compute_volume_per_area(get_mesh(scene, candidate.id), candidate.triangles, to_world));
  });
  std::erase_if(candidates, [](const Candidate& candidate) {
    return !(candidate.max_gap > 0 && candidate.max_gap < kLargeFloat);
  });
}

std::vector<Candidate> find_inverted_meshes(const Scene& scene, ShellMaterials materials) {
  std::vector<Candidate> candidates;
  std::vector<bool> is_visited(scene.shapes.size());
  for (uint32_t instance = 0; instance < scene.instances.size(); ++instance) {
    const uint32_t shape = scene.instances[instance].shape;
    if (is_visited[shape]) continue;
    is_visited[shape] = true;
    for (uint32_t i = 0; i < scene.shapes[shape].meshes.size(); ++i) {
      const Mesh& mesh = scene.shapes[shape].meshes[i];
      if (can_be_shell(scene.materials[mesh.material], materials) && !mesh.triangles.empty())
        candidates.push_back({{instance, i}, {}});
    }
  }
  keep_inverted_candidates(scene, candidates);
  return candidates;
}

// A shell's volume exceeds its body's, so a mesh that contains both is inverted as a whole.
std::vector<Candidate> find_inverted_components(const Scene& scene,
                                                std::span<const Candidate> meshes) {
  std::vector<Candidate> candidates;
  for (const Candidate& mesh : meshes) {
    if (mesh.is_shell) continue;
    MeshComponents components = find_components(get_mesh(scene, mesh.id), kMaxComponentsPerMesh);
    if (components.triangles.size() < 2) continue;
    for (std::vector<uint32_t>& triangles : components.triangles)
      candidates.push_back({mesh.id, std::move(triangles)});
  }
  keep_inverted_candidates(scene, candidates);
  return candidates;
}

bool contains_triangle(const Scene& scene, const Candidate& candidate, const TriangleId& id) {
  return &get_mesh(scene, id) == &get_mesh(scene, candidate.id) &&
         (candidate.triangles.empty() ||
          std::ranges::binary_search(candidate.triangles, id.triangle));
}

// Sets is_shell if most rays along a candidate's normals hit a front face of another surface.
void classify_candidates(const Scene& scene, const TriangleSearch& search,
                         std::span<Candidate> candidates) {
  std::vector<SurfaceSample> probes;
  std::vector<size_t> probe_candidates;
  std::vector<Box> boxes;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const TriangleId& id = candidates[i].id;
    sample_surface(scene, {{&id.instance, 1}, id.mesh, candidates[i].triangles},
                   SampleDensity::PerArea, kProbesPerMesh, probes);
    probe_candidates.resize(probes.size(), i);
  }
  for (size_t i = 0; i < probes.size(); ++i) {
    const Vec3 start = probes[i].position;
    const float max_gap = candidates[probe_candidates[i]].max_gap;
    boxes.push_back(merge({start, start}, madd(probes[i].triangle.normal, max_gap, start)));
  }
  std::vector<std::atomic<bool>> has_hit(probes.size());
  const auto intersect_probe = [&](uint32_t index, const WorldTriangle& other) {
    const SurfaceSample& probe = probes[index];
    const float cosine = dot(probe.triangle.normal, other.normal);
    const Candidate& candidate = candidates[probe_candidates[index]];
    if (cosine >= 0 || contains_triangle(scene, candidate, other.id)) return;
    const float t = dot(other.points[0] - probe.position, other.normal) / cosine;
    if (t <= candidate.max_gap &&
        contains_projection(other, madd(probe.triangle.normal, t, probe.position)) &&
        t > kMinRelativeGap * max_component(search.get_coordinate_magnitudes(other.id))) {
      has_hit[index] = true;
    }
  };
  search.visit_triangles(
      boxes, [](const Mesh&) { return true; }, intersect_probe);
  std::vector<size_t> hit_counts(candidates.size());
  for (size_t i = 0; i < probes.size(); ++i) hit_counts[probe_candidates[i]] += has_hit[i] ? 1 : 0;
  for (size_t i = 0; i < candidates.size(); ++i)
    candidates[i].is_shell = static_cast<double>(hit_counts[i]) >= kMinHitFraction * kProbesPerMesh;
}

// Moves the shells among each mesh's components to a new mesh of its shape. Returns the new meshes,
// and those that consist of shells alone.
std::vector<TriangleId> split_shells(Scene& scene, std::span<const Candidate> components) {
  std::map<TriangleId, std::set<uint32_t>> shell_triangles;
  for (const Candidate& component : components) {
    if (component.is_shell)
      shell_triangles[component.id].insert(component.triangles.begin(), component.triangles.end());
  }
  std::vector<TriangleId> shells;
  for (const auto& [id, indices] : shell_triangles) {
    std::vector<Mesh>& meshes = scene.shapes[scene.instances[id.instance].shape].meshes;
    Mesh& body = meshes[id.mesh];
    if (indices.size() == body.triangles.size()) {
      shells.push_back(id);
      continue;
    }
    const auto triangles = std::exchange(body.triangles, {});
    Mesh shell = body;
    for (uint32_t i = 0; i < triangles.size(); ++i)
      (indices.contains(i) ? shell : body).triangles.push_back(triangles[i]);
    shells.push_back({id.instance, static_cast<uint32_t>(meshes.size())});
    meshes.push_back(std::move(shell));
  }
  return shells;
}

// Appends a copy of the material with index `source`.
void add_outline_material(Scene& scene, uint32_t source) {
  std::vector<std::string>& names = scene.material_names;
  names.resize(scene.materials.size());
  names.push_back(
      make_fallback_name(names[source].empty() ? "outline" : names[source] + "_outline"));
  scene.materials.push_back(scene.materials[source]);
}

void set_shell_materials(Scene& scene, std::span<const TriangleId> shell_ids) {
  std::map<uint32_t, std::vector<Mesh*>> shells_by_material;
  for (const TriangleId& id : shell_ids) {
    Mesh& mesh = scene.shapes[scene.instances[id.instance].shape].meshes[id.mesh];
    shells_by_material[mesh.material].push_back(&mesh);
  }
  std::vector<size_t> use_counts(scene.materials.size());
  for (const Shape& shape : scene.shapes) {
    for (const Mesh& mesh : shape.meshes) ++use_counts[mesh.material];
  }
  for (const auto& [material, shells] : shells_by_material) {
    if (shells.size() < use_counts[material]) {
      for (Mesh* shell : shells) shell->material = scene.materials.size();
      add_outline_material(scene, material);
    }
    scene.materials[shells[0]->material].is_camera_only = true;
    scene.materials[shells[0]->material].culls_back_faces = true;
  }
}

}  // namespace

bool mark_outline_shells(Scene& scene, const TriangleSearch& search, ShellMaterials materials) {
  std::vector<Candidate> meshes = find_inverted_meshes(scene, materials);
  classify_candidates(scene, search, meshes);
  std::vector<Candidate> components = find_inverted_components(scene, meshes);
  classify_candidates(scene, search, components);
  std::vector<TriangleId> shells = split_shells(scene, components);
  const bool has_split_meshes = !shells.empty();
  for (const Candidate& mesh : meshes) {
    if (mesh.is_shell) shells.push_back(mesh.id);
  }
  set_shell_materials(scene, shells);
  return has_split_meshes;
}

}  // namespace tiletrace
