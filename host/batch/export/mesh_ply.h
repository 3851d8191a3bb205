// Merges a scene's meshes, and encodes them as binary PLY.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace {

template <class Value>
void append_bytes(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Appends only positions and triangles. Vertices that no triangle references are omitted.
void append_mesh(Mesh& target, const Mesh& source, const Transform& transform);

std::string encode_ply(const Mesh& mesh);

}  // namespace tiletrace
