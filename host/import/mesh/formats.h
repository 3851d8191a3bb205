// Wavefront OBJ with its MTL files, Stanford PLY and STL (both ASCII and binary), and OFF.
#pragma once

#include "host/import/import.h"

namespace tiletrace {

Scene import_obj(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

// Reads only the geometry, as Mitsuba does: all faces in one mesh, polygons as fans, one vertex
// for each distinct (v, vt, vn), UVs as in the file (v not flipped), and normals only if the file
// has them. May be called from several threads.
Mesh read_obj_mesh(const std::filesystem::path& path, Warnings& warnings);

Scene import_ply(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

// Reads only the geometry, with the file's vertex order: UVs as in the file (v not flipped),
// normals only if it has them, and linear colors. May be called from several threads.
Mesh read_ply_mesh(const std::filesystem::path& path, Warnings& warnings);

// One flat-shaded mesh. The winding determines the front face; stored normals are ignored.
Scene import_stl(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

Scene import_off(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

}  // namespace tiletrace
