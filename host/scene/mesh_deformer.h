// Moves a skinned or morphed mesh from one pose to another.
#pragma once

#include "host/scene/rig.h"

namespace tiletrace {

class MeshDeformer {
 public:
  // `mesh` has a deformation, and is in `default_pose`. What the import changed after posing it
  // (generated tangents, and offset or reversed decals) is transferred to the bind pose.
  MeshDeformer(const Mesh& mesh, const MeshPose& default_pose);

  // False if an edit has replaced the constructor's mesh with `mesh`.
  bool is_bound_to(const Mesh& mesh) const { return mesh.deformation == deformation_; }

  // `mesh` is the constructor's, or a copy of it.
  void apply_pose(const MeshPose& pose, Mesh& mesh);
  std::vector<Vec3> compute_positions(const MeshPose& pose, const Mesh& mesh) const;

 private:
  template <class Consume>
  void deform_vertices(const MeshPose& pose, const Mesh& mesh, const Consume& consume) const;

  std::shared_ptr<const MeshDeformation> deformation_;
  // In the bind pose, by mesh vertex; but is_mirrored describes the mesh's current pose.
  std::vector<DeformedVertex> vertices_;
};

}  // namespace tiletrace
