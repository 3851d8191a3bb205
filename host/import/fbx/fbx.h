// Autodesk FBX 7. assimp supplies the meshes, skins and materials. Transforms, animation, cameras
// and lights come from the file's records, since assimp 5.2 discards curve tangents, scale
// inheritance, in-between shapes and most camera properties.
#pragma once

#include "host/import/fbx/document.h"
#include "host/import/import.h"
#include "host/import/model/model.h"

namespace tiletrace {

Scene import_fbx(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings);

// Replaces the nodes of assimp's `model` with those of `document`, and adds what assimp omits.
void complete_fbx_model(const fbx::Document& document, bool loads_animation, model::Model& model);

}  // namespace tiletrace
