// The core is the box that contains nearly all of the visible surface area. Geometry outside it is
// clustered by its distance from the core, and a detached cluster is an outlier if a view that
// contains it is too wide to show either that cluster or the core.
#include "host/scene/subject_bounds.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "host/scene/backdrop.h"
#include "host/scene/bounds.h"
#include "host/scene/visibility.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kChunkSize = 512;
// The core is estimated from this many elements, which are sampled in proportion to their area.
constexpr size_t kSampleCount = 512;
constexpr size_t kTrimmedSampleCount = 6;  // on each side: about 1% of the area
// Relative to the core's longest side.
constexpr float kMinClusterGap = 0.25F;
// The square root of a cluster's area, relative to the size of a view that contains the cluster.
constexpr double kMinVisibleSize = 1.0 / 128;
// The size of a view, relative to the size of the majority of the area.
constexpr float kMaxViewRatio = 32;
constexpr size_t kMajoritySampleCount = kSampleCount * 55 / 100;
// A triangle's height, relative to its longest edge. It exceeds the error of collinear vertices.
constexpr double kMinTriangleHeight = 1e-5;
constexpr float kTolerance = 0.01F;

// A triangle, a capsule, a sphere, or several of them. An invisible one has an empty box and no
// area.
struct Element {
  Box box;
  double area = 0;

  void add(const Element& other) { *this = {merge(box, other.box), area + other.area}; }
};

// Consecutive primitives of one instance's mesh or, if `mesh` is null, precomputed elements.
struct Chunk {
  const Mesh* mesh = nullptr;
  const Transform* to_world = nullptr;
  const Element* elements = nullptr;
  size_t first = 0;
  size_t end = 0;
  Element total;
};

double get_squared_length(Vec3 v) {
  return double{v.x} * v.x + double{v.y} * v.y + double{v.z} * v.z;
}

size_t count_primitives(const Mesh& mesh) { return mesh.triangles.size() + mesh.capsules.size(); }

// The area is approximate.
Element make_capsule_element(const Mesh& mesh, size_t index, const Transform& to_world) {
  const Box box = compute_capsule_bounds(mesh, index, to_world);
  const double radius = mesh.radii[mesh.capsules[index][0]] * length(to_world.x);
  return {box, 2 * kPi * radius * get_longest_side(box)};
}

Element get_element(const Chunk& chunk, size_t index) {
  if (chunk.mesh == nullptr) return chunk.elements[index];
  if (!chunk.mesh->capsules.empty())
    return make_capsule_element(*chunk.mesh, index, *chunk.to_world);
  const auto get_vertex = [&](size_t corner) {
    return transform_point(*chunk.to_world,
                           chunk.mesh->positions[chunk.mesh->triangles[index][corner]]);
  };
  const Vec3 a = get_vertex(0);
  const Vec3 b = get_vertex(1);
  const Vec3 c = get_vertex(2);
  const Box box{min(a, min(b, c)), max(a, max(b, c))};
  const double doubled_area = std::sqrt(get_squared_length(cross(b - a, c - a)));
  if (!(doubled_area > kMinTriangleHeight * get_squared_length(box.high - box.low))) return {};
  return {box, doubled_area / 2};
}

// The area is approximate under a nonuniform scale.
Element transform_element(const Transform& to_world, const Element& element) {
  const double squared_scale = (get_squared_length(to_world.x) + get_squared_length(to_world.y) +
                                get_squared_length(to_world.z)) /
                               3;
  if (squared_scale == 0) return {};
  return {transform_box(to_world, element.box), element.area * squared_scale};
}

Element make_sphere_element(const Sphere& sphere) {
  return {{sphere.center - splat(sphere.radius), sphere.center + splat(sphere.radius)},
          4.0 * kPi * sphere.radius * sphere.radius};
}

void append_chunks(std::vector<Chunk>& chunks, Chunk chunk, size_t element_count) {
  for (chunk.first = 0; chunk.first < element_count; chunk.first = chunk.end) {
    chunk.end = std::min(chunk.first + kChunkSize, element_count);
    chunks.push_back(chunk);
  }
}

// Fills each chunk's total.
void measure_chunks(std::vector<Chunk>& chunks) {
  for_each_index(chunks.size(), 16, [&](size_t index) {
    Chunk& chunk = chunks[index];
    Element total;
    for (size_t i = chunk.first; i < chunk.end; ++i) total.add(get_element(chunk, i));
    chunk.total = total;
  });
}

// Systematic sampling, which reads only the chunks that contain a sample.
std::vector<Box> sample_boxes(std::span<const Chunk> chunks, double total_area) {
  std::vector<Box> boxes;
  const auto has_sample_below = [&](double area) {
    return (static_cast<double>(boxes.size()) + 0.5) / kSampleCount * total_area < area;
  };
  double chunk_end = 0;
  for (const Chunk& chunk : chunks) {
    double area = chunk_end;
    chunk_end += chunk.total.area;
    for (size_t i = chunk.first; i < chunk.end && has_sample_below(chunk_end); ++i) {
      const Element element = get_element(chunk, i);
      area += element.area;
      while (element.area > 0 && has_sample_below(area)) boxes.push_back(element.box);
    }
  }
  return boxes;
}

Box find_trimmed_bounds(std::vector<Box> boxes) {
  const auto get_quantile = [&boxes](const auto& get_key) {
    std::ranges::nth_element(boxes, boxes.begin() + kTrimmedSampleCount, {}, get_key);
    return get_key(boxes[kTrimmedSampleCount]);
  };
  const auto get_low = [&](int axis) {
    return get_quantile([axis](const Box& box) { return box.low[axis]; });
  };
  const auto get_high = [&](int axis) {
    return -get_quantile([axis](const Box& box) { return -box.high[axis]; });
  };
  return {{get_low(0), get_low(1), get_low(2)}, {get_high(0), get_high(1), get_high(2)}};
}

// The distances from `core` to the nearest and the farthest point of `box`, in the maximum norm.
float get_min_distance(const Box& core, const Box& box) {
  return max_component(max(core.low - box.high, box.low - core.high));
}

float get_max_distance(const Box& core, const Box& box) {
  return max_component(max(core.low - box.low, box.high - core.high));
}

// The bounds of the kMajoritySampleCount boxes that are nearest to the median center.
Box find_majority_bounds(std::vector<Box> boxes) {
  const auto get_median = [&boxes](int axis) {
    const auto middle = boxes.begin() + std::ssize(boxes) / 2;
    std::ranges::nth_element(boxes, middle, {},
                             [axis](const Box& box) { return get_center(box)[axis]; });
    return get_center(*middle)[axis];
  };
  const Vec3 median{get_median(0), get_median(1), get_median(2)};
  std::ranges::nth_element(boxes, boxes.begin() + kMajoritySampleCount, {}, [&](const Box& box) {
    return get_max_distance({median, median}, box);
  });
  Box bounds;
  for (const Box& box : std::span(boxes).first(kMajoritySampleCount)) bounds = merge(bounds, box);
  return bounds;
}

Box find_core(const std::vector<Box>& boxes) {
  const Box trimmed = find_trimmed_bounds(boxes);
  const Box majority = find_majority_bounds(boxes);
  return get_longest_side(trimmed) > kMaxViewRatio * get_longest_side(majority) ? majority
                                                                                : trimmed;
}

Box bound_without_outliers(std::span<const Chunk> chunks, const Box& core) {
  const float size = get_longest_side(core);
  const float min_gap = kMinClusterGap * size;
  Box bounds = core;
  std::vector<Element> distant;
  for (const Chunk& chunk : chunks) {
    if (get_max_distance(core, chunk.total.box) <= min_gap) {
      bounds = merge(bounds, chunk.total.box);
      continue;
    }
    for (size_t i = chunk.first; i < chunk.end; ++i) {
      const Element element = get_element(chunk, i);
      if (element.area == 0) continue;
      if (get_min_distance(core, element.box) <= min_gap) {
        bounds = merge(bounds, element.box);
      } else {
        distant.push_back(element);
      }
    }
  }
  std::ranges::stable_sort(
      distant, {}, [&core](const Element& element) { return get_min_distance(core, element.box); });
  // The first cluster is the one that contains the core.
  Element cluster{bounds, INFINITY};
  float max_view_size = INFINITY;
  const auto finish_cluster = [&] {
    const double view_size = size + get_max_distance(core, cluster.box);
    if (std::sqrt(cluster.area) > kMinVisibleSize * view_size && view_size <= max_view_size) {
      bounds = merge(bounds, cluster.box);
    }
    if (std::isinf(cluster.area)) max_view_size = kMaxViewRatio * get_longest_side(bounds);
    cluster = {};
  };
  for (const Element& element : distant) {
    if (get_min_distance(core, element.box) > get_max_distance(core, cluster.box) + min_gap) {
      finish_cluster();
    }
    cluster.add(element);
  }
  finish_cluster();
  return bounds;
}

// The chunks must have their totals. The area includes the outliers, and the box does not.
Element measure_subject(std::span<const Chunk> chunks) {
  double area = 0;
  for (const Chunk& chunk : chunks) area += chunk.total.area;
  if (!std::isnormal(area)) return {};
  return {bound_without_outliers(chunks, find_core(sample_boxes(chunks, area))), area};
}

// The parts of a shape whose materials are visible.
struct VisibleShape {
  std::vector<const Mesh*> meshes;
  std::vector<Element> elements;

  void merge_elements() {
    const Transform identity;
    std::vector<Chunk> chunks;
    for (const Mesh* mesh : meshes)
      append_chunks(chunks, {mesh, &identity}, count_primitives(*mesh));
    append_chunks(chunks, {.elements = elements.data()}, elements.size());
    measure_chunks(chunks);
    *this = {{}, {measure_subject(chunks)}};
  }
};

// The chunks point into `elements`. In a heavily instanced scene, each instance is one element.
std::vector<Chunk> list_chunks(const Scene& scene, std::vector<Element>& elements) {
  const auto append_spheres = [&](std::vector<Element>& list, const std::vector<Sphere>& spheres) {
    for (const Sphere& sphere : spheres) {
      if (is_visible(scene, sphere)) list.push_back(make_sphere_element(sphere));
    }
  };
  const bool is_approximate = is_heavily_instanced(scene);
  std::vector<VisibleShape> shapes(scene.shapes.size());
  for_each_index(shapes.size(), 1, [&](size_t i) {
    for (const Mesh& mesh : scene.shapes[i].meshes) {
      if (is_visible(scene, mesh)) shapes[i].meshes.push_back(&mesh);
    }
    append_spheres(shapes[i].elements, scene.shapes[i].spheres);
    if (is_approximate) shapes[i].merge_elements();
  });
  std::vector<Chunk> chunks;
  for (const Instance& instance : scene.instances) {
    if (!instance.is_visible) continue;
    for (const Mesh* mesh : shapes[instance.shape].meshes) {
      append_chunks(chunks, {mesh, &instance.to_world}, count_primitives(*mesh));
    }
    for (const Element& element : shapes[instance.shape].elements) {
      elements.push_back(transform_element(instance.to_world, element));
    }
  }
  append_spheres(elements, scene.spheres);
  append_chunks(chunks, {.elements = elements.data()}, elements.size());
  return chunks;
}

// Merges the chunks of each instanced mesh.
std::vector<ScenePart> list_parts(std::span<const Chunk> chunks) {
  std::vector<ScenePart> parts;
  for (const Chunk& chunk : chunks) {
    if (chunk.first == 0) parts.push_back({chunk.mesh, chunk.to_world, {}});
    parts.back().box = merge(parts.back().box, chunk.total.box);
  }
  std::erase_if(parts, [](const ScenePart& part) { return is_empty(part.box); });
  return parts;
}

}  // namespace

Box compute_subject_bounds(const Scene& scene) {
  if (scene.animated_bounds) return *scene.animated_bounds;
  const Box bounds = compute_bounds(scene);
  std::vector<Element> elements;
  std::vector<Chunk> chunks = list_chunks(scene, elements);
  measure_chunks(chunks);
  const std::optional<Box> enclosed = find_enclosed_bounds(scene, list_parts(chunks));
  const Box subject = enclosed ? *enclosed : measure_subject(chunks).box;
  if (is_empty(subject)) return bounds;
  const float tolerance = kTolerance * get_longest_side(subject);
  return get_max_distance(subject, bounds) <= tolerance ? bounds : subject;
}

}  // namespace tiletrace
