// Triangulates polygons by ear clipping, preserving their winding.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "host/support/error.h"
#include "renderer/math/vector.h"

namespace tiletrace {

using TriangleIndices = std::array<uint32_t, 3>;

// Reuses its buffers across polygons.
class Triangulator {
 public:
  explicit Triangulator(const std::filesystem::path& file) : file_(file) {}

  // Both give n - 2 triangles for n >= 3 corners, as indices of corners, valid until the next call.
  std::span<const TriangleIndices> triangulate_fan(size_t corner_count);
  // Preserves concavities. A self-intersecting polygon is clipped until no ear remains, and the
  // remainder becomes a fan. Corners with invalid positions are left out of the outline, and the
  // result is padded with triangles of one such corner.
  std::span<const TriangleIndices> triangulate_polygon(std::span<const Vec3> polygon);

 private:
  struct Point {
    double x, y;
    bool operator==(const Point&) const = default;
  };
  struct Node {
    Point point;
    uint32_t previous, next;  // kInvalidIndex once it is clipped
  };

  static double orient2d(Point a, Point b, Point c);
  double get_orientation(uint32_t node) const;
  std::span<const TriangleIndices> triangulate_valid_polygon(std::span<const Vec3> polygon);
  void project_polygon(std::span<const Vec3> polygon);
  bool is_ear(uint32_t node) const;
  void clip_ear(uint32_t node);
  void clip_ears();

  const std::filesystem::path& file_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> reflex_nodes_;  // the initially non-convex corners, sorted by x
  std::vector<uint32_t> queue_;
  std::vector<TriangleIndices> triangles_;
};

}  // namespace tiletrace
