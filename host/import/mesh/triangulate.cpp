#include "host/import/mesh/triangulate.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "host/import/mesh/validation.h"
#include "host/support/limits.h"

namespace tiletrace {

double Triangulator::orient2d(Point a, Point b, Point c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

double Triangulator::get_orientation(uint32_t node) const {
  const Node& middle = nodes_[node];
  return orient2d(nodes_[middle.previous].point, middle.point, nodes_[middle.next].point);
}

// Drops the axis along which the polygon's area is largest, so that it winds counter-clockwise.
void Triangulator::project_polygon(std::span<const Vec3> polygon) {
  const auto corner_count = static_cast<uint32_t>(polygon.size());
  const auto project_corner = [&](uint32_t corner, int axis) {
    return Point{polygon[corner][(axis + 1) % 3], polygon[corner][(axis + 2) % 3]};
  };
  int axis = 0;
  double max_area = 0;
  for (int candidate = 0; candidate < 3; ++candidate) {
    double area = 0;
    for (uint32_t i = 2; i < corner_count; ++i) {
      area += orient2d(project_corner(0, candidate), project_corner(i - 1, candidate),
                       project_corner(i, candidate));
    }
    if (std::abs(area) > std::abs(max_area)) std::tie(axis, max_area) = std::pair(candidate, area);
  }
  nodes_.resize(corner_count);
  for (uint32_t i = 0; i < corner_count; ++i) {
    nodes_[i] = {project_corner(i, axis), i == 0 ? corner_count - 1 : i - 1,
                 i + 1 == corner_count ? 0 : i + 1};
    if (max_area < 0) nodes_[i].point.y *= -1;
  }
}

bool Triangulator::is_ear(uint32_t node) const {
  const Point a = nodes_[nodes_[node].previous].point;
  const Point b = nodes_[node].point;
  const Point c = nodes_[nodes_[node].next].point;
  if (a == b || b == c || a == c) return true;
  if (orient2d(a, b, c) <= 0) return false;
  const auto [left, right] = std::minmax({a.x, b.x, c.x});
  auto reflex_node = std::ranges::lower_bound(reflex_nodes_, left, {},
                                              [&](uint32_t i) { return nodes_[i].point.x; });
  for (; reflex_node != reflex_nodes_.end() && nodes_[*reflex_node].point.x <= right;
       ++reflex_node) {
    const Point p = nodes_[*reflex_node].point;
    // Exporters join a hole to the outline by a bridge edge, whose endpoints each appear twice.
    if (nodes_[*reflex_node].next == kInvalidIndex || p == a || p == b || p == c) continue;
    if (orient2d(c, a, p) >= 0 && orient2d(a, b, p) >= 0 && orient2d(b, c, p) >= 0) return false;
  }
  return true;
}

void Triangulator::clip_ear(uint32_t node) {
  Node& ear = nodes_[node];
  triangles_.push_back({ear.previous, node, ear.next});
  nodes_[ear.previous].next = ear.next;
  nodes_[ear.next].previous = ear.previous;
  queue_.insert(queue_.end(), {ear.previous, ear.next});
  ear.previous = ear.next = kInvalidIndex;
}

// Clipping an ear changes only whether its neighbors are ears, so only they are requeued.
void Triangulator::clip_ears() {
  queue_.resize(nodes_.size());
  std::iota(queue_.begin(), queue_.end(), 0);
  uint32_t next_neighbor = kInvalidIndex;
  for (size_t i = 0; i < queue_.size() && triangles_.size() + 2 < nodes_.size(); ++i) {
    const uint32_t node = queue_[i];
    // Deferring a neighbor to its next queue entry avoids fans of slivers.
    if (std::exchange(next_neighbor, kInvalidIndex) == node && i + 2 < queue_.size()) continue;
    if (nodes_[node].next == kInvalidIndex || !is_ear(node)) continue;
    next_neighbor = nodes_[node].next;
    clip_ear(node);
  }
}

std::span<const TriangleIndices> Triangulator::triangulate_fan(size_t corner_count) {
  triangles_.clear();
  for (uint32_t i = 2; i < corner_count; ++i) triangles_.push_back({0, i - 1, i});
  return triangles_;
}

std::span<const TriangleIndices> Triangulator::triangulate_polygon(std::span<const Vec3> polygon) {
  const auto invalid = std::ranges::find_if_not(polygon, is_valid_position);
  if (invalid == polygon.end()) return triangulate_valid_polygon(polygon);
  std::vector<uint32_t> valid_corners;
  std::vector<Vec3> outline;
  for (uint32_t i = 0; i < polygon.size(); ++i) {
    if (!is_valid_position(polygon[i])) continue;
    valid_corners.push_back(i);
    outline.push_back(polygon[i]);
  }
  triangles_.clear();
  if (outline.size() >= 3) triangulate_valid_polygon(outline);
  for (TriangleIndices& triangle : triangles_) {
    for (uint32_t& corner : triangle) corner = valid_corners[corner];
  }
  const auto invalid_corner = static_cast<uint32_t>(invalid - polygon.begin());
  triangles_.resize(polygon.size() - 2, {invalid_corner, invalid_corner, invalid_corner});
  return triangles_;
}

std::span<const TriangleIndices> Triangulator::triangulate_valid_polygon(
    std::span<const Vec3> polygon) {
  if (polygon.size() == 3) return triangulate_fan(3);
  project_polygon(polygon);
  reflex_nodes_.clear();
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    if (get_orientation(node) <= 0) reflex_nodes_.push_back(node);
  }
  if (reflex_nodes_.empty()) return triangulate_fan(polygon.size());
  if (polygon.size() > limits::kMaxConcaveCornerCount) {
    const auto is_collinear = [&](uint32_t node) { return get_orientation(node) == 0; };
    if (std::ranges::all_of(reflex_nodes_, is_collinear)) return triangulate_fan(polygon.size());
    throw Error({file_}, "a concave polygon has " + std::to_string(polygon.size()) +
                             " vertices; the limit is " +
                             std::to_string(limits::kMaxConcaveCornerCount));
  }
  std::ranges::sort(reflex_nodes_, {}, [&](uint32_t i) { return nodes_[i].point.x; });

  triangles_.clear();
  // The second sweep finds ears that were blocked by a corner which appeared twice.
  clip_ears();
  clip_ears();
  uint32_t fan_center = 0;
  while (nodes_[fan_center].next == kInvalidIndex) ++fan_center;
  while (triangles_.size() + 2 < nodes_.size()) clip_ear(nodes_[fan_center].next);
  return triangles_;
}

}  // namespace tiletrace
