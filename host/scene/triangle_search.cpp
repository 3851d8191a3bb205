#include "host/scene/triangle_search.h"

#include <algorithm>
#include <numeric>

#include "host/scene/bounds.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kTrianglesPerRun = 16;
constexpr size_t kBranchingFactor = 4;
constexpr size_t kUnlimitedSteps = SIZE_MAX;

bool has_overlap(const Box& a, const Box& b) {
  return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y &&
         a.low.z <= b.high.z && b.low.z <= a.high.z;
}

Box pad_box(const Box& box, float radius) {
  return {box.low - splat(radius), box.high + splat(radius)};
}

Vec3 compute_magnitudes(const Transform& t, const Box& box) {
  const Transform absolute{abs(t.x), abs(t.y), abs(t.z), abs(t.origin)};
  return transform_point(absolute, max(abs(box.low), abs(box.high)));
}

float compute_search_radius(const Transform& to_world, const Box& box) {
  return TriangleSearch::kRelativeRadius * max_component(compute_magnitudes(to_world, box));
}

// A median-split BVH with one box per leaf, in depth-first order.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Box> boxes) : nodes_(2 * boxes.size() - 1) {
    std::vector<uint32_t> indices(boxes.size());
    std::iota(indices.begin(), indices.end(), 0U);
    build_subtree(boxes, indices, 0);
  }

  // Calls is_match(index) for the boxes that pass `test`, until one call returns true.
  template <class Test, class Predicate>
  bool find_box(const Test& test, const Predicate& is_match) const {
    for (size_t i = 0; i < nodes_.size();) {
      const Node& node = nodes_[i];
      const bool passes = test(node.box);
      if (passes && node.subtree_size == 1 && is_match(node.box_index)) return true;
      i += passes ? 1 : node.subtree_size;
    }
    return false;
  }

  bool has_box_in(const Box& region) const {
    return find_box([&](const Box& box) { return has_overlap(box, region); },
                    [](uint32_t) { return true; });
  }

 private:
  struct Node {
    Box box;
    uint32_t subtree_size = 0;
    uint32_t box_index = 0;  // of a leaf
  };

  void build_subtree(std::span<const Box> boxes, std::span<uint32_t> indices, size_t root) {
    Box bounds;
    for (const uint32_t i : indices) bounds = merge(bounds, boxes[i]);
    nodes_[root] = {bounds, static_cast<uint32_t>(2 * indices.size() - 1), indices[0]};
    if (indices.size() == 1) return;
    const Vec3 extent = bounds.high - bounds.low;
    const int axis = extent.x == max_component(extent) ? 0 : (extent.y >= extent.z ? 1 : 2);
    const size_t half = indices.size() / 2;
    std::ranges::nth_element(indices, indices.begin() + half, {},
                             [&](uint32_t i) { return boxes[i].low[axis]; });
    invoke_parallel_if(
        half >= 1024, [&] { build_subtree(boxes, indices.first(half), root + 1); },
        [&] { build_subtree(boxes, indices.subspan(half), root + 2 * half); });
  }

  std::vector<Node> nodes_;
};

std::vector<std::vector<Box>> build_box_levels(const Mesh& mesh) {
  const size_t triangle_count = mesh.triangles.size();
  std::vector<std::vector<Box>> levels;
  levels.emplace_back(
      std::max<size_t>((triangle_count + kTrianglesPerRun - 1) / kTrianglesPerRun, 1));
  for_each_index(levels[0].size(), 512, [&](size_t run) {
    Box box;
    const size_t end = std::min(triangle_count, (run + 1) * kTrianglesPerRun);
    for (size_t i = run * kTrianglesPerRun; i < end; ++i) {
      for (const uint32_t vertex : mesh.triangles[i]) box = merge(box, mesh.positions[vertex]);
    }
    levels[0][run] = box;
  });
  while (levels.back().size() > 1) {
    const std::vector<Box>& children = levels.back();
    std::vector<Box> parents((children.size() + kBranchingFactor - 1) / kBranchingFactor);
    for (size_t i = 0; i < children.size(); ++i)
      parents[i / kBranchingFactor] = merge(parents[i / kBranchingFactor], children[i]);
    levels.push_back(std::move(parents));
  }
  return levels;
}

// The search in one mesh of one instance. It is parallel unless its steps are limited.
struct MeshTraversal {
  const Scene& scene;
  const BoxTree& tree;
  const TriangleSearch::Visitor& visit;
  const std::vector<std::vector<Box>>& levels;
  TriangleId id;
  size_t remaining_steps;
  size_t max_visits_per_triangle;
  const Transform& to_world = scene.instances[id.instance].to_world;
  float radius = compute_search_radius(to_world, levels.back()[0]);

  bool consume_step() {
    if (remaining_steps == 0) return false;
    if (remaining_steps != kUnlimitedSteps) --remaining_steps;
    return true;
  }

  void visit_triangle(uint32_t index) const {
    const auto [a, b, c] = get_points(get_mesh(scene, id), index, to_world);
    const Box bounds = pad_box({min(a, min(b, c)), max(a, max(b, c))}, radius);
    if (!tree.has_box_in(bounds)) return;
    const WorldTriangle triangle = make_world_triangle(scene, {id.instance, id.mesh, index});
    if (triangle.normal == splat(0)) return;
    const auto is_near = [&](const Box& box) {
      return has_overlap(box, bounds) &&
             fabsf(dot(get_center(box) - triangle.points[0], triangle.normal)) <=
                 0.5F * dot(box.high - box.low, abs(triangle.normal)) + radius;
    };
    size_t visit_count = 0;
    tree.find_box(is_near, [&](uint32_t box_index) {
      visit(box_index, triangle);
      return ++visit_count == max_visits_per_triangle;
    });
  }

  void visit_node(size_t level, size_t index) {
    constexpr size_t kMinParallelLevel = 4;
    if (!consume_step()) return;
    if (!tree.has_box_in(pad_box(transform_box(to_world, levels[level][index]), radius))) return;
    if (level == 0) {
      const size_t end =
          std::min(get_mesh(scene, id).triangles.size(), (index + 1) * kTrianglesPerRun);
      for (size_t i = index * kTrianglesPerRun; i < end && consume_step(); ++i) visit_triangle(i);
      return;
    }
    const size_t first = index * kBranchingFactor;
    const bool is_parallel = level >= kMinParallelLevel && remaining_steps == kUnlimitedSteps;
    for_each_index(std::min(kBranchingFactor, levels[level - 1].size() - first),
                   is_parallel ? 1 : kBranchingFactor,
                   [&](size_t child) { visit_node(level - 1, first + child); });
  }
};

// The limit for a mesh, if `shape_instance_count` of `total_instance_count` searched instances
// contain it.
size_t get_step_limit(size_t triangle_count, size_t shape_instance_count,
                      size_t total_instance_count) {
  constexpr size_t kSharedStepCount = 1 << 21;
  constexpr size_t kMinStepCount = 64;
  const size_t limit = 2 * triangle_count / shape_instance_count +
                       kSharedStepCount / total_instance_count + kMinStepCount;
  return limit >= 2 * triangle_count ? kUnlimitedSteps : limit;
}

}  // namespace

TriangleSearch::TriangleSearch(const Scene& scene)
    : scene_(scene), levels_(scene.shapes.size()), shape_boxes_(scene.shapes.size()) {
  for_each_index(scene.shapes.size(), 1, [&](size_t shape) {
    const std::vector<Mesh>& meshes = scene.shapes[shape].meshes;
    levels_[shape].resize(meshes.size());
    for_each_index(meshes.size(), 1,
                   [&](size_t mesh) { levels_[shape][mesh] = build_box_levels(meshes[mesh]); });
    for (const BoxLevels& levels : levels_[shape])
      shape_boxes_[shape] = merge(shape_boxes_[shape], levels.back()[0]);
  });
}

Vec3 TriangleSearch::get_coordinate_magnitudes(const TriangleId& id) const {
  const Instance& instance = scene_.instances[id.instance];
  return compute_magnitudes(instance.to_world, levels_[instance.shape][id.mesh].back()[0]);
}

void TriangleSearch::visit_triangles(std::span<const Box> boxes, const MeshFilter& is_included,
                                     const Visitor& visit) const {
  if (boxes.empty()) return;
  const BoxTree tree(boxes);
  std::vector<uint8_t> is_near(scene_.instances.size());
  for_each_index(is_near.size(), 1024, [&](size_t i) {
    const Transform& to_world = scene_.instances[i].to_world;
    const Box& box = shape_boxes_[scene_.instances[i].shape];
    is_near[i] = !is_empty(box) && tree.has_box_in(pad_box(transform_box(to_world, box),
                                                           compute_search_radius(to_world, box)));
  });
  std::vector<uint32_t> instances;
  std::vector<size_t> instance_counts(scene_.shapes.size());
  for (uint32_t i = 0; i < is_near.size(); ++i) {
    if (is_near[i] == 0) continue;
    instances.push_back(i);
    ++instance_counts[scene_.instances[i].shape];
  }
  // Without a limit, many meshes that coincide would take quadratic time.
  constexpr size_t kSharedVisitCount = 1 << 24;
  constexpr size_t kMinVisitCount = 256;
  const size_t visit_limit = kMinVisitCount + kSharedVisitCount / count_meshes(scene_);
  for_each_index(instances.size(), 1, [&](size_t i) {
    const uint32_t shape = scene_.instances[instances[i]].shape;
    for_each_index(levels_[shape].size(), 1, [&](size_t mesh_index) {
      const Mesh& mesh = scene_.shapes[shape].meshes[mesh_index];
      if (mesh.triangles.empty() || !is_included(mesh)) return;
      const BoxLevels& levels = levels_[shape][mesh_index];
      const TriangleId id{instances[i], static_cast<uint32_t>(mesh_index)};
      const size_t step_limit =
          get_step_limit(mesh.triangles.size(), instance_counts[shape], instances.size());
      MeshTraversal{scene_, tree, visit, levels, id, step_limit, visit_limit}.visit_node(
          levels.size() - 1, 0);
    });
  });
}

}  // namespace tiletrace
