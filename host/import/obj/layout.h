// Assigns the faces of an OBJ file to objects and materials.
#pragma once

#include "host/import/obj/geometry.h"

namespace tiletrace::obj {

// The destination of one FaceRun's triangles, and its resolved smoothing group.
struct RunLayout {
  uint32_t group = 0;
  uint32_t smoothing_group = 0;
  size_t first_triangle = 0;
};

// Fills geometry.materials and geometry.groups. Returns the layout of each run of each chunk.
std::vector<std::vector<RunLayout>> lay_out_runs(const std::vector<Chunk>& chunks, ReadMode mode,
                                                 Geometry& geometry);

}  // namespace tiletrace::obj
