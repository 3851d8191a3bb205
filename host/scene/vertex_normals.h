// Smooth normals for a mesh whose vertices have moved.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

// Sets each vertex normal to the area-weighted mean of the normals of its triangles.
inline void compute_vertex_normals(Mesh& mesh) {
  mesh.normals.assign(mesh.positions.size(), splat(0));
  for (const auto& [a, b, c] : mesh.triangles) {
    const Vec3 origin = mesh.positions[a];
    const Vec3 doubled_area = cross(mesh.positions[b] - origin, mesh.positions[c] - origin);
    for (const uint32_t vertex : {a, b, c}) mesh.normals[vertex] += doubled_area;
  }
  for (Vec3& normal : mesh.normals) normal = normalize_or(normal, splat(0));
}

}  // namespace tiletrace
