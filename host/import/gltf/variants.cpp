#include "host/import/gltf/variants.h"

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace::gltf {

constexpr std::string_view kExtension = "KHR_materials_variants";

std::vector<std::string> read_variant_names(const Document& document) {
  std::vector<std::string> names;
  document.read_optional("the variants are ignored", [&] {
    for (const Json& variant : document["extensions"][kExtension]["variants"].get_elements())
      names.push_back(variant.get_name());
  });
  return names;
}

uint32_t find_variant(const std::vector<std::string>& names, const std::string& requested,
                      const Location& location) {
  if (requested.empty() || names.empty()) return kInvalidIndex;
  auto found = std::ranges::find(names, requested);
  if (found == names.end()) {
    found = std::ranges::find_if(
        names, [&](const std::string& name) { return equals_ignoring_case(name, requested); });
  }
  if (found != names.end()) return found - names.begin();
  throw Error(location, fmt::format("--variant: no variant is named {}; the file has {}",
                                    quote_excerpt(requested), join_names(names, quote_excerpt)));
}

Json get_variant_material(const Json& primitive, uint32_t variant) {
  if (variant == kInvalidIndex) return primitive["material"];
  for (const Json& mapping : primitive.get_extension(kExtension)["mappings"].get_elements()) {
    for (const Json& index : mapping["variants"].get_elements()) {
      if (index.get_integer() == variant) return mapping["material"];
    }
  }
  return primitive["material"];
}

}  // namespace tiletrace::gltf
