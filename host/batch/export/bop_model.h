// BOP's models, which are rigid meshes in millimeters.
#pragma once

#include "host/batch/export/labeled_objects.h"

namespace tiletrace {

// A scene unit is one meter.
constexpr float kMillimetersPerUnit = 1000;

// A node's transform is `pose` after `to_model`, apart from the change of units.
struct RigidDecomposition {
  Transform to_model;  // the scale and any shear or reflection, to millimeters
  Transform pose;      // a rotation and a translation, in scene units
};

RigidDecomposition decompose_transform(const Transform& to_world);

struct BopModel {
  std::string ply;  // binary, with the object's triangles
  Box bounds;
  float diameter = 0;  // within 2% of the largest distance between two vertices
};

BopModel make_bop_model(const Scene& scene, const LabeledObject& object);

}  // namespace tiletrace
