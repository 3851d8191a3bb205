#include "host/import/mitsuba/mesh_job.h"

#include "host/import/mesh/common.h"
#include "host/scene/transform_scene.h"

namespace tiletrace::mitsuba {
namespace {

void reverse_winding(Mesh& mesh) {
  for (std::array<uint32_t, 3>& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
}

void transform_vertices(Mesh& mesh, const Transform& to_world, const Location& location) {
  for (Vec3& position : mesh.positions) {
    position = transform_point(to_world, position);
    if (!is_finite(position)) throw Error(location, "a vertex is not finite after to_world");
  }
  const Transform normal_matrix = make_normal_transform(to_world);
  for (Vec3& normal : mesh.normals) {
    normal = normalize_or(transform_vector(normal_matrix, normal), splat(0));
  }
  if (swaps_handedness(to_world)) reverse_winding(mesh);
}

void compute_normals(Mesh& mesh) {
  mesh.normals.assign(mesh.positions.size(), splat(0));
  for (const std::array<uint32_t, 3>& triangle : mesh.triangles) {
    const auto normals = compute_corner_normals(
        {mesh.positions[triangle[0]], mesh.positions[triangle[1]], mesh.positions[triangle[2]]});
    for (size_t i = 0; i < 3; ++i) mesh.normals[triangle[i]] += normals[i];
  }
  for (Vec3& normal : mesh.normals) normal = normalize_or(normal, splat(0));
}

}  // namespace

bool is_similarity(const Transform& to_world) {
  const float scale = length_squared(to_world.x);
  const float error = fabsf(length_squared(to_world.y) - scale) +
                      fabsf(length_squared(to_world.z) - scale) +
                      fabsf(dot(to_world.x, to_world.y)) + fabsf(dot(to_world.y, to_world.z)) +
                      fabsf(dot(to_world.z, to_world.x));
  return error < 1e-3F * scale;
}

Mesh load_mesh(MeshJob& job) {
  Mesh mesh = job.load();
  mesh.material = job.material;
  if (!job.keeps_colors) mesh.colors = {};
  if (job.face_normals) mesh.normals = {};
  if (job.flip_v) flip_v(mesh);

  // Mitsuba derives missing normals from the transformed vertices. So a reflection flips such a
  // mesh's orientation, and nonuniform scaling changes the weights of its faces.
  const bool lacks_normals = mesh.normals.empty() && !job.is_built_in;
  const bool needs_vertex_normals = lacks_normals && !job.face_normals;
  const float volume_scale = determinant(job.to_world);
  if (job.is_grouped || !std::isnormal(volume_scale) ||
      (needs_vertex_normals && !is_similarity(job.to_world))) {
    transform_vertices(mesh, job.to_world, job.location);
    job.to_world = {};
  }
  if (needs_vertex_normals) compute_normals(mesh);
  if (job.flip_normals != (lacks_normals && volume_scale < 0)) {
    reverse_winding(mesh);
    for (Vec3& normal : mesh.normals) normal = -normal;
  }
  return mesh;
}

}  // namespace tiletrace::mitsuba
