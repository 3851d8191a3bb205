// Finds the triangles near a few thousand small boxes, in a scene that has no BVH yet.
#pragma once

#include <functional>

#include "host/scene/surface_samples.h"
#include "renderer/math/ray.h"

namespace tiletrace {

// Bounds the runs of consecutive triangles in each mesh, which takes one pass and no sorting.
class TriangleSearch {
 public:
  // The search radius around a triangle, relative to its mesh's largest coordinate magnitude.
  static constexpr float kRelativeRadius = 0x1p-15F;

  using MeshFilter = std::function<bool(const Mesh&)>;
  using Visitor = std::function<void(uint32_t box_index, const WorldTriangle&)>;

  explicit TriangleSearch(const Scene& scene);

  // Bounds, for each world axis, the terms that sum to a coordinate of the triangle's mesh.
  // Rounding errors are proportional to it.
  Vec3 get_coordinate_magnitudes(const TriangleId& id) const;

  // Calls `visit` concurrently for each box and each nondegenerate triangle that may be within the
  // search radius of it. The set of calls is deterministic. The work for one of very many instances
  // is limited, so that the time is proportional to the stored triangles, not the instanced ones.
  // In a scene of very many meshes, the number of boxes per triangle is limited too.
  void visit_triangles(std::span<const Box> boxes, const MeshFilter& is_included,
                       const Visitor& visit) const;

 private:
  // Level 0 bounds runs of triangles, each further level bounds runs of the previous one, and the
  // last has one box.
  using BoxLevels = std::vector<std::vector<Box>>;

  const Scene& scene_;
  std::vector<std::vector<BoxLevels>> levels_;  // by shape and mesh
  std::vector<Box> shape_boxes_;
};

}  // namespace tiletrace
