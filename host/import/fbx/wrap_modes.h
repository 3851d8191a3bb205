// The wrap modes of FBX textures, which assimp discards.
#pragma once

#include "host/import/fbx/document.h"
#include "host/import/model/model.h"

namespace tiletrace::fbx {

// Materials are matched by name, so the textures of those that share a name keep repeating.
void set_wrap_modes(const Document& document, model::Model& model);

}  // namespace tiletrace::fbx
