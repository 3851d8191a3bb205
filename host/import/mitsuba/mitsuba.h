// Mitsuba 3 XML scenes. Where conventions differ, the scene reproduces Mitsuba's image.
#pragma once

#include "host/import/import.h"

namespace tiletrace {

Scene import_mitsuba(const std::filesystem::path& path, const ImportOptions& options,
                     Warnings& warnings);

// The files that a scene includes or references, without loading it.
std::vector<std::filesystem::path> list_mitsuba_dependencies(const std::filesystem::path& path,
                                                             ImportOptions options);

}  // namespace tiletrace
