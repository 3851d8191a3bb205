// SmallptGPU's scenes: a camera and a list of spheres.
#pragma once

#include "host/import/import.h"

namespace tiletrace {

Scene import_scn(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

}  // namespace tiletrace
