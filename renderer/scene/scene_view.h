// A scene in one device's memory, as pointers to flat arrays.
#pragma once

#include "renderer/math/transform.h"
#include "renderer/scene/floor.h"
#include "renderer/scene/light.h"
#include "renderer/scene/material.h"
#include "renderer/scene/primitive.h"
#include "renderer/scene/view_offsets.h"
#include "renderer/scene/wide_node.h"

namespace tiletrace {

template <class Real>
struct alignas(4 * sizeof(Real)) TriangleNormalsOf {
  Word<Real> packed[3];
  Word<Real> object;  // index of the Scene instance that contains the triangle
};
using TriangleNormals = TriangleNormalsOf<float>;

struct TriangleUvs {
  Vec2 corners[3];
};

struct alignas(16) TriangleTangents {
  uint32_t packed[3];
  float handedness;  // 0 when the mesh has no tangents
};

struct TriangleColors {
  Vec4 corners[3];
};

template <class Real>
struct alignas(4 * sizeof(Real)) DeviceInstanceOf {
  TransformOf<Real> to_object;
  TransformOf<Real> to_world;
  Word<Real> root;
  Word<Real> object;
  Word<Real> light = kNoLight;     // index into Lights::local, if the emitters are sampled
  Word<Real> first_emitter = 0U;   // start of the shape's range in Lights::emitter_lights
  Word<Real> first_triangle = 0U;  // subtracted from geometry indices, which edits may move
};
using DeviceInstance = DeviceInstanceOf<float>;

struct alignas(16) SphereAttributes {
  Transform orientation;
  float side;  // 1 if the front face is the outside, else -1
  uint32_t object;
};

// The homogeneous interior of a refractive object or a null surface. Entry 0 is vacuum.
struct alignas(16) Medium {
  Vec3 absorption;
  float ior;
};

// What the passes report for one Scene instance or world-space sphere.
struct alignas(16) ObjectLabel {
  // To the space of the node that the id names: from the space of the hit's DeviceInstance, or
  // from world space if it has none.
  Transform to_node;
  uint32_t id;
};

struct SceneView {
  const WideNode* nodes;  // the root is first
  const Primitive* primitives;
  const DeviceInstance* instances;

  // Indexed by get_geometry_index. Only `normals` is never null.
  const TriangleNormals* normals;
  const TriangleUvs* uvs;
  const TriangleUvs* second_uvs;
  const TriangleTangents* tangents;
  const TriangleColors* colors;
  const SphereAttributes* spheres;

  const Material* materials;
  const float* material_tables;
  const Medium* media;
  const BoundTexture* textures;
  Lights lights;

  Box bounds;
  Box emitter_bounds;          // of all emissive and unlit surfaces
  uint32_t medium_index_bits;  // 4, 8 or 16: see medium_stack.h
  bool has_transmissive_surfaces;

  const ObjectLabel* object_labels;  // by get_object_index; if null, the id is that index + 1
  Floor floor;
  Background background;
  uint32_t root_node;  // nonzero only in a result of select_view
};

// The scene with the object transforms of one view.
TT_FUNC SceneView select_view(SceneView scene, ViewOffsets offsets) {
  scene.root_node = offsets.root_node;
  scene.lights.local += offsets.first_light;
  scene.lights.tree += offsets.first_light;
  scene.lights.view_leaves += offsets.first_light;
  return scene;
}

}  // namespace tiletrace
