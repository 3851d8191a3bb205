// The material parameters that Python edits by name. All have glTF's meaning.
#pragma once

#include <span>
#include <string_view>

#include "host/scene/scene_editor.h"

namespace tiletrace::python {

// The new value of a parameter.
struct ParameterValue {
  std::string name;
  Vec3 factor{1, 1, 1};         // a scalar repeats its value
  std::optional<Bitmap> image;  // if it has bytes, they are sRGB for a color, and otherwise linear
};

// Each name with its channel count, 1 or 3.
std::vector<std::pair<std::string_view, uint32_t>> list_material_parameters();

// Throws UsageError if the material's kind lacks the parameter.
Vec3 get_material_factor(Material material, const std::string& material_name,
                         std::string_view parameter_name);

// Stores `material` with `values` under `name`. A value without an image removes the parameter's
// texture, unless `keeps_textures` is set. After a UsageError, the scene is unchanged.
void store_material(SceneEditor& editor, const std::string& name, Material material,
                    std::span<ParameterValue> values, bool keeps_textures);

}  // namespace tiletrace::python
