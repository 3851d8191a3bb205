// Repairs the syntax errors that exporters commonly write into glTF's JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tiletrace::gltf {

struct RepairedJson {
  struct Repair {
    size_t offset;  // of the first occurrence in the original text
    std::string_view description;
  };

  std::string text;  // has the same line numbers as the original
  std::vector<Repair> repairs;
};

// Replaces non-finite numbers with null, and invalid characters in strings with question marks,
// and removes trailing commas.
RepairedJson repair_json(std::string_view text);

}  // namespace tiletrace::gltf
