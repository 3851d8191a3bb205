// An OBJ file's triangles, grouped by object and material.
#pragma once

#include "host/import/import.h"
#include "host/import/obj/chunk.h"
#include "host/scene/scene.h"

namespace tiletrace::obj {

using MaterialName = std::optional<LocatedText>;  // none for faces before the first usemtl

// The triangles of one object that have one material and topology.
struct TriangleGroup {
  uint32_t object = 0;    // objects are numbered in the order of their first faces
  uint32_t material = 0;  // in Geometry::materials
  Topology topology = Topology::Polygons;
  size_t first_triangle = 0;
  size_t triangle_count = 0;
};

struct Geometry {
  Attributes attributes;                    // colors are linear, or empty
  ZeroedBuffer<Corner> corners;             // three for each triangle
  ZeroedBuffer<uint32_t> smoothing_groups;  // per triangle; empty if no normals are needed
  ZeroedBuffer<uint8_t> diagonal_masks;     // per triangle; empty unless the options keep diagonals
  std::vector<MaterialName> materials;      // in order of first use
  std::optional<InvalidPosition> invalid_position;
  std::vector<TriangleGroup> groups;      // in order of first use; none is empty
  std::vector<std::string> object_names;  // empty for an object without an o or g name
  std::vector<LocatedText> libraries;
};

// GeometryOnly puts all faces in one group, triangulates them as fans and ignores smoothing groups.
enum class ReadMode : uint8_t { Full, GeometryOnly };

// Positions are relative to options.origin. Lines and points are read if the file has no faces, or
// if the options give them a radius. A file with nothing but vertices has no groups. Throws Error
// if there is nothing to draw, and in GeometryOnly if there are no faces.
Geometry read_geometry(const std::filesystem::path& file, ReadMode mode,
                       const ImportOptions& options, Warnings& warnings);

// Computes normals for the corners that lack one and belong to a smoothing group.
void add_smooth_normals(Geometry& geometry);

// UVs stay as in the file. Where only some vertices have a color, the others' w is 0.
// Positions may be invalid if Geometry::invalid_position is set.
Mesh make_mesh(const Geometry& geometry, const TriangleGroup& group);

// Like make_mesh, with a point at each of the file's vertices.
Mesh make_point_mesh(const Geometry& geometry);

}  // namespace tiletrace::obj
