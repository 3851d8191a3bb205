// Maps Phong materials, and the physically based ones of Blender, Maya and 3ds Max, to Material.
#pragma once

#include <functional>

#include "host/import/model/model.h"

namespace tiletrace::model {

enum class TextureKind : uint8_t { Color, Data, InvertedData };

// Returns an index into Scene::textures, or kInvalidIndex for a missing image.
using AddTexture = std::function<uint32_t(const TextureReference&, TextureKind)>;

// Does not set alpha_mode. The bump map may hold normals, and its value is a relative strength.
Material read_shading_model(const MaterialProperties& properties, bool is_from_blender,
                            const AddTexture& add_texture);

}  // namespace tiletrace::model
