// KHR_materials_variants.
#pragma once

#include "host/import/gltf/document.h"

namespace tiletrace::gltf {

std::vector<std::string> read_variant_names(const Document& document);

// Returns kInvalidIndex if `requested` or `names` is empty. An exact match has priority over one
// that ignores case. Throws Error if there is neither.
uint32_t find_variant(const std::vector<std::string>& names, const std::string& requested,
                      const Location& location);

// The primitive's material index in the variant, or else its default one, which may be absent.
Json get_variant_material(const Json& primitive, uint32_t variant);

}  // namespace tiletrace::gltf
