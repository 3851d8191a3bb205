// The values of --export and --categories.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tiletrace {

struct ExportOptions {
  std::vector<std::string> formats;
  // If not empty, only these are annotated, with ids from 1 in this order.
  std::vector<std::string> categories;

  bool has_format(std::string_view name) const { return std::ranges::count(formats, name) > 0; }
};

// These throw UsageError. Formats are returned once each, in a fixed order.
std::vector<std::string> parse_export_formats(std::string_view text);
std::vector<std::string> parse_categories(std::string_view text);

}  // namespace tiletrace
