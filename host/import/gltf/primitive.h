// Decodes one glTF primitive to a Mesh, with morph targets and skinning applied.
#pragma once

#include <span>

#include "host/import/gltf/document.h"
#include "host/scene/scene.h"

namespace tiletrace::gltf {

struct Pose {
  std::vector<float> morph_weights;
  std::span<const Transform> joints;  // from bind pose to world space; empty without a skin
  Transform unskinned_transform;      // for skinned vertices whose weights are all zero
  bool keeps_deformation = false;     // for a Rig
  uint32_t rig_skin = kInvalidIndex;  // index into Rig::skins
};

// A material's index and the vertex attributes that it requires.
struct MaterialBinding {
  uint32_t material = 0;
  std::vector<uint64_t> uv_sets;  // the TEXCOORD_n that fills each of Mesh::uvs
  bool needs_tangents = false;
};

// Adds a warning if the primitive has geometry that is not supported.
bool is_decodable(const Document& document, const Json& primitive);

struct PrimitiveSize {
  uint64_t triangle_count;  // or the number of points or lines
  uint64_t byte_count;      // of the decoded Mesh and a kept deformation, without UVs and tangents
};

// From the accessors and the Draco header, without decoding anything.
PrimitiveSize read_primitive_size(const Document& document, const Json& primitive,
                                  const Pose& pose);

Mesh decode_primitive(const Document& document, const Json& primitive, const Pose& pose,
                      const MaterialBinding& binding);

}  // namespace tiletrace::gltf
