#include "host/support/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

// The library copies, compares and serializes values recursively, in part while it parses.
void check_nesting_depth(std::string_view text, const Location& location) {
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '/') {
      const bool is_block_comment = text.substr(i).starts_with("/*");
      const size_t end = is_block_comment ? text.find("*/", i + 2) : text.find_first_of("\r\n", i);
      i = std::min(end, text.size()) + (is_block_comment ? 1 : 0);
    } else if (text[i] == ']' || text[i] == '}') {
      --depth;
    } else if ((text[i] == '[' || text[i] == '{') && ++depth > limits::kMaxNestingDepth) {
      throw Error(
          {location.file, get_line_number(text, i)},
          fmt::format("JSON nesting depth exceeds the limit of {}", limits::kMaxNestingDepth));
    }
  }
}

// The library's messages start with its own code and position, and end with up to the entire input.
std::string format_syntax_error(std::string_view message) {
  if (const size_t dash = message.find(" - "); dash != message.npos)
    message.remove_prefix(dash + 3);
  return "invalid JSON: " + std::string(message.substr(0, message.find("; last read")));
}

}  // namespace

template <class Value>
Value parse_json(std::string_view text, const Location& location, bool allow_comments) {
  check_nesting_depth(text, location);
  try {
    return Value::parse(text, nullptr, true, allow_comments);
  } catch (const Json::parse_error& error) {
    throw Error({location.file, get_line_number(text, std::min(error.byte - 1, text.size()))},
                format_syntax_error(error.what()));
  } catch (const Json::out_of_range&) {
    throw Error(location, "invalid JSON: a number is too large");
  }
}

template Json parse_json(std::string_view, const Location&, bool);
template nlohmann::json parse_json(std::string_view, const Location&, bool);

std::string format_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tiletrace
