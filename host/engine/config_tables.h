// Parses the [[object]], [[light]] and [[camera]] tables of a config file.
#pragma once

#include <span>

#include "host/engine/composition.h"

namespace tiletrace {

struct ConfigEntry {
  std::string key;    // in lowercase, with underscores
  std::string value;  // in command-line syntax
  Location location;
};

struct ConfigTable {
  std::string name;
  Location location;
  std::vector<ConfigEntry> entries;
};

bool is_table_name(std::string_view name);

// Finds the model files with `resolver`. Throws Error, with file and line.
Composition parse_composition(std::span<const ConfigTable> tables, FileResolver& resolver,
                              std::vector<std::pair<Location, std::string>>& warnings);

}  // namespace tiletrace
