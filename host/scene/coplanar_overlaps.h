// Detects surfaces that coincide within rounding error.
#pragma once

#include "host/scene/triangle_search.h"

namespace tiletrace {

enum class Facing : uint8_t { Same, Opposite };

struct CoplanarOverlap {
  std::array<TriangleId, 2> triangles;  // the first contains the probe
  float separation = 0;  // the offset that makes one of them the closest hit of every ray
  uint32_t probe = 0;
};

// The points at which to test the regions for overlaps.
std::vector<SurfaceSample> make_overlap_probes(const Scene& scene,
                                               std::span<const SurfaceRegion> regions);

// The overlaps at the probes, in the order of the probes. Overlaps that cannot affect the image,
// because both surfaces have the same uniform material, are omitted.
std::vector<CoplanarOverlap> find_coplanar_overlaps(const Scene& scene,
                                                    const TriangleSearch& search,
                                                    std::span<const SurfaceSample> probes,
                                                    Facing facing,
                                                    const TriangleSearch::MeshFilter& is_included);

// The overlaps at a few probes per mesh.
std::vector<CoplanarOverlap> find_mesh_overlaps(const Scene& scene, const TriangleSearch& search,
                                                Facing facing);

}  // namespace tiletrace
