// The stages of SceneBuilder that are not about geometry or lights. Each replaces its arrays, and
// returns the features that they need.
#pragma once

#include "host/device/scene_data.h"
#include "host/scene_build/albedo/tables.h"
#include "host/support/weak_cache.h"

namespace tiletrace {

Features build_materials(const Scene& scene, TableCache& table_cache, SceneData& scene_data);

// Part of build_materials. Fills the media, and each material's index into them.
void build_media(SceneData& scene_data);

// Returns for each material whether shadow rays may cross it.
std::vector<bool> find_transmissive_materials(std::span<const Material> materials);

// The texture unit decodes sRGB from bytes only, so a float image needs a decoded copy, unless its
// format is linear.
bool needs_srgb_decoding(const Bitmap& image);
Bitmap decode_srgb_floats(Bitmap image);
using DecodedImages = WeakCache<std::shared_ptr<const Bitmap>>;

// Appends a texture. `image` is null for a checkerboard.
void add_texture(Texture texture, std::shared_ptr<const Bitmap> image, SceneData& scene_data);

// build_environment must follow.
Features build_textures(const Scene& scene, DecodedImages& decoded_images, SceneData& scene_data);

// Fills the EnvironmentLight, its texture and its sampling distribution, and the floor and the
// background, whose feature the caller adds.
Features build_environment(const Scene& scene, SceneData& scene_data);

// Needs SceneData::instances.
void build_object_labels(const Scene& scene, SceneData& scene_data);

}  // namespace tiletrace
