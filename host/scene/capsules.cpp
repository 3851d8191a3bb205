#include "host/scene/capsules.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/scene/bounds.h"
#include "host/scene/visibility.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The spacing is the median, over some query points, of the distance to the kNeighborCount-th
// nearest point. On a square grid, that is the grid's step.
constexpr size_t kQueryCount = 64;
constexpr size_t kNeighborCount = 4;
constexpr float kRadiusPerSpacing = 0.6F;
// Relative to the diagonal of the scene's bounds.
constexpr float kMaxPointRadius = 1.0F / 50;
constexpr float kMaxLineRadius = 1.0F / 400;
// The summed projected area of the lines, relative to the squared diagonal of their bounds.
constexpr double kMaxLineArea = 0.25;

constexpr float kMaxRadius = 1e14F;  // keeps its square within the range of float

// Squared distances in ascending order.
using NeighborDistances = std::array<float, kNeighborCount>;

// Ignores duplicates of the query point. Keeps `nearest` sorted.
void insert_distance(NeighborDistances& nearest, float squared_distance) {
  if (squared_distance >= nearest.back() || squared_distance == 0) return;
  nearest.back() = squared_distance;
  std::ranges::sort(nearest);
}

// Infinite if there are too few distinct positions.
float estimate_spacing(std::span<const Vec3> positions) {
  constexpr size_t kStride = 2'147'483'647;  // a prime, so that no period of a grid aliases
  if (positions.empty()) return INFINITY;
  std::vector<float> distances(std::min(kQueryCount, positions.size()));
  for_each_index(distances.size(), 1, [&](size_t i) {
    const Vec3 query = positions[i * kStride % positions.size()];
    NeighborDistances nearest;
    nearest.fill(INFINITY);
    for (const Vec3 position : positions)
      insert_distance(nearest, length_squared(position - query));
    distances[i] = std::sqrt(nearest.back());
  });
  const auto median = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, median);
  return *median;
}

// A box without extent has no scale, so its diagonal counts as 1.
float get_diagonal(const Box& box) {
  const float diagonal = is_empty(box) ? 0 : length(box.high - box.low);
  return diagonal > 0 ? diagonal : 1;
}

float compute_point_radius(std::span<const Vec3> positions, float diagonal) {
  return min(kRadiusPerSpacing * estimate_spacing(positions), kMaxPointRadius * diagonal);
}

bool is_point_mesh(const Mesh& mesh) { return mesh.capsules[0][0] == mesh.capsules[0][1]; }

// A mesh of capsules, with the transform of the first instance of its shape.
struct CapsuleMesh {
  Mesh* mesh;
  Transform to_world;
};

void remove_hidden_capsules(Scene& scene, bool hides_all) {
  for (Shape& shape : scene.shapes) {
    for (Mesh& mesh : shape.meshes) {
      if (!mesh.capsules.empty() && (hides_all || !is_visible(scene, mesh))) mesh.capsules.clear();
    }
  }
}

std::vector<CapsuleMesh> list_capsule_meshes(Scene& scene) {
  std::vector<CapsuleMesh> meshes;
  std::vector<const Instance*> first_instances(scene.shapes.size());
  for (const Instance& instance : scene.instances) {
    if (first_instances[instance.shape] == nullptr) first_instances[instance.shape] = &instance;
  }
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    const Instance* instance = first_instances[shape];
    for (Mesh& mesh : scene.shapes[shape].meshes) {
      if (mesh.capsules.empty()) continue;
      meshes.push_back({&mesh, instance != nullptr ? instance->to_world : Transform{}});
    }
  }
  return meshes;
}

// Files split one cloud into several meshes, so all of them are measured together.
std::vector<Vec3> collect_points(std::span<const CapsuleMesh> meshes) {
  std::vector<Vec3> points;
  for (const CapsuleMesh& entry : meshes) {
    const Mesh& mesh = *entry.mesh;
    if (!is_point_mesh(mesh) || !mesh.radii.empty()) continue;
    const size_t offset = points.size();
    points.resize(offset + mesh.capsules.size());
    for_each_index(mesh.capsules.size(), 16384, [&](size_t i) {
      points[offset + i] = transform_point(entry.to_world, mesh.positions[mesh.capsules[i][0]]);
    });
  }
  return points;
}

// The length of one segment says little, since curves are sampled at any rate.
float choose_line_radius(std::span<const CapsuleMesh> meshes, float max_radius) {
  Box bounds;
  double total_length = 0;
  for (const auto& [mesh, to_world] : meshes) {
    if (is_point_mesh(*mesh)) continue;
    for (const auto& [first, second] : mesh->capsules) {
      const Vec3 start = transform_point(to_world, mesh->positions[first]);
      const Vec3 end = transform_point(to_world, mesh->positions[second]);
      bounds = merge(merge(bounds, start), end);
      total_length += length(end - start);
    }
  }
  if (total_length == 0) return max_radius;
  const double diagonal = get_diagonal(bounds);
  return min(static_cast<float>(kMaxLineArea * diagonal * diagonal / (2 * total_length)),
             max_radius);
}

}  // namespace

void convert_to_points(Mesh& mesh) {
  mesh.capsules.resize(mesh.positions.size());
  for (uint32_t i = 0; i < mesh.capsules.size(); ++i) mesh.capsules[i] = {i, i};
}

void convert_triangles_to_capsules(Mesh& mesh, bool are_points) {
  mesh.capsules.reserve(mesh.triangles.size());
  for (const auto& vertices : std::exchange(mesh.triangles, {})) {
    if (are_points || vertices[0] != vertices[1])
      mesh.capsules.push_back({vertices[0], vertices[1]});
  }
}

float choose_point_radius(std::span<const Vec3> positions) {
  Box bounds;
  for (const Vec3 position : positions) bounds = merge(bounds, position);
  return compute_point_radius(positions, get_diagonal(bounds));
}

void assign_capsule_radii(Scene& scene, std::optional<float> radius) {
  remove_hidden_capsules(scene, radius == 0.0F);
  const std::vector<CapsuleMesh> meshes = list_capsule_meshes(scene);
  if (meshes.empty()) return;
  const float diagonal = get_diagonal(compute_bounds(scene));
  const float point_radius =
      radius ? *radius : compute_point_radius(collect_points(meshes), diagonal);
  const float line_radius =
      radius ? *radius : choose_line_radius(meshes, kMaxLineRadius * diagonal);
  for (const auto& [mesh, to_world] : meshes) {
    if (!radius && !mesh->radii.empty()) continue;
    const float scale = max(length(to_world.x), max(length(to_world.y), length(to_world.z)));
    const float world_radius = is_point_mesh(*mesh) ? point_radius : line_radius;
    mesh->radii.assign(mesh->positions.size(), min(world_radius / scale, kMaxRadius));
  }
}

}  // namespace tiletrace
