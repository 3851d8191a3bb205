#include "host/scene/mesh_deformer.h"

#include "host/scene/transform_scene.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr size_t kVerticesPerTask = 2048;

// The bind-pose vertex that `default_view` moves to vertex `index` of `mesh`.
DeformedVertex recover_bind_vertex(const Mesh& mesh, size_t index,
                                   const DeformationView& default_view) {
  const MeshDeformation& stored = *mesh.deformation;
  const uint32_t source = mesh.bind_vertices[index];
  DeformedVertex vertex{stored.positions[source],
                        stored.normals.empty() ? Vec3{} : stored.normals[source],
                        stored.tangents.empty() ? Vec4{} : stored.tangents[source]};
  const DeformedVertex imported = deform_vertex(default_view, source, vertex);
  vertex.is_mirrored = imported.is_mirrored;
  const Transform skin =
      default_view.joints == nullptr ? Transform{} : blend_joints(default_view, source);
  if (!is_invertible(skin)) return vertex;

  const Transform to_bind_pose = inverse(skin);
  vertex.position += transform_vector(to_bind_pose, mesh.positions[index] - imported.position);
  if (!mesh.normals.empty() && dot(mesh.normals[index], imported.normal) <= 0) {
    vertex.normal = normalize_or(transform_transposed(skin, mesh.normals[index]), {});
  }
  if (!mesh.tangents.empty() && dot(xyz(mesh.tangents[index]), xyz(imported.tangent)) <= 0) {
    const Vec4 tangent = mesh.tangents[index];
    vertex.tangent = with_w(normalize_or(transform_vector(to_bind_pose, xyz(tangent)), {}),
                            imported.is_mirrored ? -tangent.w : tangent.w);
  }
  return vertex;
}

}  // namespace

MeshDeformer::MeshDeformer(const Mesh& mesh, const MeshPose& default_pose)
    : deformation_(mesh.deformation), vertices_(mesh.positions.size()) {
  std::vector<WeightedMorphTarget> targets;
  const DeformationView view = make_deformation_view(*deformation_, default_pose, targets);
  for_each_index(vertices_.size(), kVerticesPerTask,
                 [&](size_t i) { vertices_[i] = recover_bind_vertex(mesh, i, view); });
}

// Calls consume(index, vertex) in parallel.
template <class Consume>
void MeshDeformer::deform_vertices(const MeshPose& pose, const Mesh& mesh,
                                   const Consume& consume) const {
  std::vector<WeightedMorphTarget> targets;
  const DeformationView view = make_deformation_view(*deformation_, pose, targets);
  for_each_index(vertices_.size(), kVerticesPerTask, [&](size_t i) {
    DeformedVertex vertex = deform_vertex(view, mesh.bind_vertices[i], vertices_[i]);
    // The importer has dropped the triangles of an invalid vertex.
    if (!is_finite(vertex.position)) vertex.position = splat(0);
    consume(i, vertex);
  });
}

void MeshDeformer::apply_pose(const MeshPose& pose, Mesh& mesh) {
  std::vector<uint8_t> changes_handedness(vertices_.size());
  deform_vertices(pose, mesh, [&](size_t i, const DeformedVertex& vertex) {
    mesh.positions[i] = vertex.position;
    if (!mesh.normals.empty()) mesh.normals[i] = vertex.normal;
    if (!mesh.tangents.empty()) mesh.tangents[i] = vertex.tangent;
    changes_handedness[i] = static_cast<uint8_t>(vertex.is_mirrored != vertices_[i].is_mirrored);
    vertices_[i].is_mirrored = vertex.is_mirrored;
  });
  for (auto& triangle : mesh.triangles) {
    if (changes_handedness[triangle[0]] != 0) std::swap(triangle[1], triangle[2]);
  }
}

std::vector<Vec3> MeshDeformer::compute_positions(const MeshPose& pose, const Mesh& mesh) const {
  std::vector<Vec3> positions(vertices_.size());
  deform_vertices(pose, mesh,
                  [&](size_t i, const DeformedVertex& vertex) { positions[i] = vertex.position; });
  return positions;
}

}  // namespace tiletrace
