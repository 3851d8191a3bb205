// The importer for glTF 2.0, as .gltf or .glb. docs/gltf.md lists the supported features.
#pragma once

#include "host/import/import.h"

namespace tiletrace {

Scene import_gltf(const std::filesystem::path& path, const ImportOptions& options,
                  Warnings& warnings);

}  // namespace tiletrace
