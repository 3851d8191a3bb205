// KHR_draco_mesh_compression: primitives that are stored compressed.
#pragma once

#include <map>

#include "host/import/gltf/accessor.h"

namespace tiletrace::gltf {

struct DracoMesh {
  Accessor indices;  // a triangle list
  std::map<std::string, Accessor> attributes;
};

struct DracoHeader {
  uint32_t face_count = 0;
  uint32_t point_count = 0;
};

// Zeros if the primitive does not use the extension. Throws Error if decoding would need more than
// limits::kMaxDecompressedBytes; the decoder allocates by these counts, whatever the accessors
// declare.
DracoHeader read_draco_header(const Document& document, const Json& primitive);

// Empty if the primitive does not use the extension.
std::optional<DracoMesh> decode_draco(const Document& document, const Json& primitive);

}  // namespace tiletrace::gltf
