// Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited". The triangle corners at a welded
// vertex form a group if they are connected by edges and have the same UV orientation. A group's
// tangent is the angle-weighted mean of its triangles' u directions in the normal's plane.
// Unlike in the paper, a group also spans a smooth seam at which the texture repeats.
#include "host/scene/tangents.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <map>
#include <span>

#include "host/scene/weld.h"

namespace tiletrace {
namespace {

// Corner 3 * t + k is vertex k of triangle t.
class TangentGenerator {
 public:
  TangentGenerator(Mesh& mesh, uint32_t uv_set)
      : mesh_(mesh),
        uvs_(mesh.uvs[uv_set]),
        face_tangents_(mesh.triangles.size()),
        corner_groups_(3 * mesh.triangles.size()),
        group_tangents_(corner_groups_.size()) {}

  void generate_tangents() {
    weld_mesh_vertices();
    for_each_index(face_tangents_.size(), 4096,
                   [&](size_t i) { face_tangents_[i] = compute_face_tangent(i); });
    sort_corners_by_vertex();
    tbb::parallel_for(tbb::blocked_range<size_t>(0, welded_.size(), 1024), [&](const auto& range) {
      Scratch scratch;
      for (size_t i = range.begin(); i != range.end(); ++i) {
        group_corners(std::span(corners_).subspan(offsets_[i], offsets_[i + 1] - offsets_[i]),
                      scratch);
      }
    });
    store_tangents();
  }

 private:
  // An edge of a triangle at the welded vertex that is being grouped.
  struct Edge {
    uint64_t key;    // the other welded vertex and the UV orientation
    uint32_t index;  // into the vertex's corners
    uint32_t step;   // from the corner to the other vertex
    auto operator<=>(const Edge&) const = default;
  };

  struct Scratch {
    std::vector<Edge> edges;
    DisjointSets groups;
  };

  // Rounds positions and normals, since the two sides of a seam often differ by sin(2 pi).
  void weld_mesh_vertices() {
    constexpr float kResolution = 0x1p20F;
    float magnitude = 1 / kLargeFloat;
    for (const Vec3 position : mesh_.positions)
      magnitude = max(magnitude, max_component(abs(position)));
    welded_ = weld_vertices(mesh_.positions.size(), [&](size_t i) {
      const Vec3 p = mesh_.positions[i] / magnitude * kResolution;
      const Vec3 n = mesh_.normals[i] * kResolution;
      const Vec2 uv = uvs_[i];
      return std::array{rintf(p.x), rintf(p.y), rintf(p.z),          rintf(n.x),
                        rintf(n.y), rintf(n.z), uv.x - floorf(uv.x), uv.y - floorf(uv.y)};
    });
  }

  uint32_t get_vertex(uint32_t corner, uint32_t step = 0) const {
    return mesh_.triangles[corner / 3][(corner + step) % 3];
  }

  // The direction of increasing u, with glTF's handedness in w. Zero for a degenerate triangle.
  Vec4 compute_face_tangent(size_t triangle) const {
    const auto [a, b, c] = mesh_.triangles[triangle];
    const Vec3 ab = mesh_.positions[b] - mesh_.positions[a];
    const Vec3 ac = mesh_.positions[c] - mesh_.positions[a];
    const Vec2 uv_ab = uvs_[b] - uvs_[a];
    const Vec2 uv_ac = uvs_[c] - uvs_[a];
    const float uv_area = uv_ab.x * uv_ac.y - uv_ab.y * uv_ac.x;
    const Vec3 direction = normalize_or(ab * uv_ac.y - ac * uv_ab.y, {});
    const bool has_zero_edge = ab == splat(0) || ac == splat(0) || ab == ac;
    if (has_zero_edge || !std::isnormal(uv_area) || direction == splat(0)) return {0, 0, 0, 0};
    // v points down the image, so an unmirrored triangle has a negative uv_area.
    return uv_area < 0 ? with_w(-direction, 1) : with_w(direction, -1);
  }

  void sort_corners_by_vertex() {
    offsets_.assign(welded_.size() + 1, 0);
    corners_.resize(corner_groups_.size());
    for (uint32_t i = 0; i < corners_.size(); ++i) ++offsets_[welded_[get_vertex(i)]];
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    for (uint32_t i = corners_.size(); i-- > 0;) corners_[--offsets_[welded_[get_vertex(i)]]] = i;
  }

  Vec3 compute_weighted_tangent(uint32_t corner) const {
    const Vec3 normal = mesh_.normals[get_vertex(corner)];
    const auto project = [&](Vec3 v) { return normalize_or(madd(normal, -dot(normal, v), v), {}); };
    const Vec3 position = mesh_.positions[get_vertex(corner)];
    const float cosine = dot(project(mesh_.positions[get_vertex(corner, 1)] - position),
                             project(mesh_.positions[get_vertex(corner, 2)] - position));
    return project(xyz(face_tangents_[corner / 3])) * std::acos(clamp(cosine, -1, 1));
  }

  // Whether the two sides of an edge have equal UVs, or else similar u directions.
  bool is_continuous(std::span<const uint32_t> corners, const Edge& a, const Edge& b) const {
    constexpr float kMinSeamCosine = 0.7F;
    const auto has_equal_uv = [&](uint32_t step_a, uint32_t step_b) {
      const Vec2 delta =
          uvs_[get_vertex(corners[a.index], step_a)] - uvs_[get_vertex(corners[b.index], step_b)];
      return delta.x == 0 && delta.y == 0;
    };
    return (has_equal_uv(0, 0) && has_equal_uv(a.step, b.step)) ||
           dot(xyz(face_tangents_[corners[a.index] / 3]),
               xyz(face_tangents_[corners[b.index] / 3])) > kMinSeamCosine;
  }

  // `corners` are those of one welded vertex. A group is identified by its first corner.
  void group_corners(std::span<const uint32_t> corners, Scratch& scratch) {
    auto& [edges, groups] = scratch;
    edges.clear();
    groups.reset(corners.size());
    for (uint32_t i = 0; i < corners.size(); ++i) {
      const float handedness = face_tangents_[corners[i] / 3].w;
      for (uint32_t step = 1; step < 3 && handedness != 0; ++step) {
        const uint64_t neighbor = welded_[get_vertex(corners[i], step)];
        edges.push_back({2 * neighbor + (handedness < 0 ? 1 : 0), i, step});
      }
    }
    // The corners of degenerate triangles have no weight, and join the first group.
    const uint32_t first_group = edges.empty() ? 0 : edges.front().index;
    std::ranges::sort(edges);
    for (size_t i = 1; i < edges.size(); ++i) {
      if (edges[i - 1].key == edges[i].key && is_continuous(corners, edges[i - 1], edges[i]))
        groups.merge_sets(edges[i - 1].index, edges[i].index);
    }
    for (uint32_t i = 0; i < corners.size(); ++i) {
      const float handedness = face_tangents_[corners[i] / 3].w;
      const uint32_t group = corners[handedness == 0 ? first_group : groups.find_root(i)];
      corner_groups_[corners[i]] = group;
      if (handedness == 0) continue;
      Vec4& sum = group_tangents_[group];
      sum = with_w(xyz(sum) + compute_weighted_tangent(corners[i]), handedness);
    }
  }

  uint32_t duplicate_vertex(uint32_t vertex) {
    const auto append_copy = [vertex](auto&... attributes) {
      ((attributes.empty() ? void() : attributes.push_back(attributes[vertex])), ...);
    };
    append_copy(mesh_.positions, mesh_.normals, mesh_.uvs[0], mesh_.uvs[1], mesh_.colors,
                mesh_.scalars, mesh_.bind_vertices);
    return mesh_.positions.size() - 1;
  }

  void store_tangents() {
    std::vector<uint32_t> vertex_groups(mesh_.positions.size(), kInvalidIndex);
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> duplicates;  // by vertex and group
    for (uint32_t corner = 0; corner < corner_groups_.size(); ++corner) {
      uint32_t& vertex = mesh_.triangles[corner / 3][corner % 3];
      const uint32_t group = corner_groups_[corner];
      if (vertex_groups[vertex] == kInvalidIndex) vertex_groups[vertex] = group;
      if (vertex_groups[vertex] == group) continue;
      const auto [entry, is_new] = duplicates.try_emplace({vertex, group});
      if (is_new) {
        entry->second = duplicate_vertex(vertex);
        vertex_groups.push_back(group);
      }
      vertex = entry->second;
    }
    mesh_.tangents.resize(vertex_groups.size());
    for_each_index(vertex_groups.size(), 8192, [&](size_t i) {
      if (vertex_groups[i] == kInvalidIndex) return;
      const Vec4 sum = group_tangents_[vertex_groups[i]];
      mesh_.tangents[i] = with_w(normalize_or(xyz(sum), {}), sum.w < 0 ? -1 : 1);
    });
  }

  Mesh& mesh_;
  const std::vector<Vec2>& uvs_;
  std::vector<Vec4> face_tangents_;
  std::vector<uint32_t> corner_groups_;
  std::vector<Vec4> group_tangents_;  // unnormalized
  std::vector<uint32_t> welded_;
  std::vector<uint32_t> corners_;  // sorted by welded vertex
  std::vector<uint32_t> offsets_;  // into corners_, by welded vertex
};

// Returns nothing if the material needs no tangents.
std::optional<uint32_t> find_tangent_uv_set(const Scene& scene, const Material& material) {
  for (const ScalarInput& input :
       {material.normal_map, material.clearcoat_normal_map, material.anisotropy_rotation}) {
    if (input.texture != kInvalidIndex) return scene.textures[input.texture].uv_set;
  }
  return material.anisotropy.value != 0 ? std::optional(0U) : std::nullopt;
}

}  // namespace

void add_missing_tangents(Scene& scene) {
  std::vector<std::pair<Mesh*, uint32_t>> tasks;
  for (Shape& shape : scene.shapes) {
    for (Mesh& mesh : shape.meshes) {
      // With flat shading, MikkTSpace equals the per-triangle tangents that the renderer derives.
      if (!mesh.tangents.empty() || mesh.normals.empty() || mesh.triangles.empty()) continue;
      const auto uv_set = find_tangent_uv_set(scene, scene.materials[mesh.material]);
      if (uv_set && !mesh.uvs[*uv_set].empty()) tasks.emplace_back(&mesh, *uv_set);
    }
  }
  for_each_index(tasks.size(), 1, [&](size_t i) {
    TangentGenerator(*tasks[i].first, tasks[i].second).generate_tangents();
  });
}

}  // namespace tiletrace
