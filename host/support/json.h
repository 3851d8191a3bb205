// JSON whose keys keep their order.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "host/support/error.h"

namespace tiletrace {

using Json = nlohmann::ordered_json;

// Throws Error, with the line, for invalid syntax or nesting deeper than limits::kMaxNestingDepth.
// Value may also be nlohmann::json, whose key lookups are logarithmic instead of linear.
template <class Value = Json>
Value parse_json(std::string_view text, const Location& location, bool allow_comments = false);

// Replaces invalid UTF-8, as in file names, with U+FFFD. A negative indent gives a single line.
std::string format_json(const Json& json, int indent = 2);

}  // namespace tiletrace
