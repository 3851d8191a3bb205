// Converts a Model to a Scene.
#pragma once

#include "host/import/import.h"
#include "host/import/model/model.h"

namespace tiletrace {

// `model` must be valid, as decode_reply checks. `path` is its file.
Scene convert_model(model::Model model, const std::filesystem::path& path,
                    const ImportOptions& options, Warnings& warnings);

// Collada, 3DS and 3MF.
Scene import_with_helper(const std::filesystem::path& path, const ImportOptions& options,
                         Warnings& warnings);

}  // namespace tiletrace
