#include "host/scene/rig.h"

#include <algorithm>
#include <numeric>

#include "host/support/parallel.h"

namespace tiletrace {

Transform compose_transform(Vec3 translation, Vec4 quaternion, Vec3 scale) {
  const Vec3 axis = xyz(quaternion);
  const float norm = length_squared(axis) + square(quaternion.w);
  // Dividing by the squared norm corrects rounded or quantized quaternions.
  const float factor = norm > 0 ? 2 / norm : 0;
  const auto rotate = [&](Vec3 v) {
    return v + cross(axis, cross(axis, v) + v * quaternion.w) * factor;
  };
  return {rotate({1, 0, 0}) * scale.x, rotate({0, 1, 0}) * scale.y, rotate({0, 0, 1}) * scale.z,
          translation};
}

std::vector<Transform> compute_joint_transforms(const Skin& skin,
                                                std::span<const Transform> to_world) {
  std::vector<Transform> joints(skin.joints.size());
  for (size_t i = 0; i < joints.size(); ++i)
    joints[i] = to_world[skin.joints[i]] * skin.inverse_bind_poses[i];
  return joints;
}

DeformationView make_deformation_view(const MeshDeformation& deformation, const MeshPose& pose,
                                      std::vector<WeightedMorphTarget>& targets) {
  const auto get_data = [](const auto& array) { return array.empty() ? nullptr : array.data(); };
  targets.clear();
  for (size_t i = 0; i < std::min(deformation.morph_targets.size(), pose.morph_weights.size());
       ++i) {
    if (pose.morph_weights[i] == 0) continue;
    const auto& [positions, normals, tangents] = deformation.morph_targets[i];
    targets.push_back(
        {get_data(positions), get_data(normals), get_data(tangents), pose.morph_weights[i]});
  }
  return {targets.data(),
          static_cast<uint32_t>(targets.size()),
          deformation.influences.data(),
          deformation.influence_count,
          get_data(pose.joints),
          pose.unweighted_transform,
          get_data(deformation.dual_quaternion_weights)};
}

void apply_default_pose(Mesh& mesh, MeshDeformation deformation, const MeshPose& pose,
                        bool keeps_deformation) {
  if (keeps_deformation) {
    deformation.positions = mesh.positions;
    deformation.normals = mesh.normals;
    deformation.tangents = mesh.tangents;
  }
  std::vector<WeightedMorphTarget> targets;
  const DeformationView view = make_deformation_view(deformation, pose, targets);
  const bool has_normals = !mesh.normals.empty();
  const bool has_tangents = !mesh.tangents.empty();
  std::vector<uint8_t> is_mirrored(mesh.positions.size());
  for_each_index(mesh.positions.size(), 8192, [&](size_t i) {
    const DeformedVertex vertex =
        deform_vertex(view, i,
                      {mesh.positions[i], has_normals ? mesh.normals[i] : Vec3{},
                       has_tangents ? mesh.tangents[i] : Vec4{}});
    mesh.positions[i] = vertex.position;
    if (has_normals) mesh.normals[i] = vertex.normal;
    if (has_tangents) mesh.tangents[i] = vertex.tangent;
    is_mirrored[i] = static_cast<uint8_t>(vertex.is_mirrored);
  });
  for (auto& triangle : mesh.triangles) {
    if (is_mirrored[triangle[0]] != 0) std::swap(triangle[1], triangle[2]);
  }
  if (!keeps_deformation) return;
  mesh.deformation = std::make_shared<const MeshDeformation>(std::move(deformation));
  mesh.bind_vertices.resize(mesh.positions.size());
  std::iota(mesh.bind_vertices.begin(), mesh.bind_vertices.end(), 0U);
}

}  // namespace tiletrace
