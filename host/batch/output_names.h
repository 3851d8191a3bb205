// Assigns each scene of a batch the name of its output directory.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/batch/inputs.h"

namespace tiletrace {

struct NamedScene : BatchInput {
  std::string name;
};

// The name is the file's stem. Collisions are resolved by adding the distinguishing directories,
// then the extension, then a hash of the path. Names are unique even when case is ignored.
std::vector<NamedScene> assign_output_names(std::vector<BatchInput> inputs);

// The name when there is no collision.
std::string get_default_name(const std::filesystem::path& input);

// "NAME-HASH"
std::string get_hashed_name(const NamedScene& scene);

}  // namespace tiletrace
