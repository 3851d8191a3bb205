// Finds the points of a scene's geometry that are farthest in given directions.
#pragma once

#include <span>
#include <vector>

#include "host/scene/scene.h"

namespace tiletrace {

class ExtremePointSearch {
 public:
  // Considers the visible vertices and spheres within `bounds`. The corners of `bounds` replace
  // them in a heavily instanced or animated scene, or if there are none. `scene` must outlive this.
  ExtremePointSearch(const Scene& scene, const Box& bounds);

  // Returns one point for each of the unit `directions`, in time proportional to the vertex count.
  std::vector<Vec3> find_points(std::span<const Vec3> directions) const;

 private:
  // Consecutive vertices of one instance's mesh.
  struct Chunk {
    const Transform* to_world;
    std::span<const Vec3> positions;
    std::span<const float> radii;  // may be empty
  };

  void add_geometry(const Scene& scene);

  Box bounds_;
  std::vector<Chunk> chunks_;
};

}  // namespace tiletrace
