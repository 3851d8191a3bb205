// A glTF URI is a data URI or references a local file. The network is never accessed.
#pragma once

#include "host/import/gltf/document.h"

namespace tiletrace::gltf {

bool is_data_uri(const Json& uri);
std::string decode_data_uri(const Json& uri);

// Resolves percent-encoding. The reference is relative to the document.
FileReference make_file_reference(const Json& uri, const Document& document);

}  // namespace tiletrace::gltf
