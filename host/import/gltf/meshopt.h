// EXT_meshopt_compression: buffer views that are stored compressed.
#pragma once

#include "host/import/gltf/document.h"

namespace tiletrace::gltf {

// Throws Error if all compressed views together exceed limits::kMaxDecompressedBytes. One view
// expands at most 64 times, but any number of views can share their compressed bytes.
void check_meshopt_size(const Document& document);

std::string decode_meshopt(const Json& extension, std::string_view compressed);

}  // namespace tiletrace::gltf
