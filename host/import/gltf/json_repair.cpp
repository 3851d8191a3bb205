#include "host/import/gltf/json_repair.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

constexpr std::string_view kWhitespace = " \t\r\n";
constexpr std::string_view kDelimiters = " \t\r\n\",:[]{}";

// The spellings of C, Python, JavaScript and MSVC, and numbers that overflow a double.
bool is_non_finite_number(std::string_view token) {
  if (token.starts_with('-') || token.starts_with('+')) token.remove_prefix(1);
  const std::string word = to_lowercase(token);
  if (word == "inf" || word == "infinity" || word == "nan") return true;
  if (word.starts_with("nan(") || word.starts_with("1.#")) return true;
  return !word.empty() && is_digit(word[0]) && std::isinf(std::strtod(word.c_str(), nullptr));
}

// The byte count of the first character of a string's contents, or 0 if it is invalid. Line ends
// are left for the parser to report, since they usually indicate a missing quote.
size_t get_character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead == '\\') return std::min<size_t>(2, text.size());
  if (lead < 0x80) return lead >= ' ' || is_line_end(text[0]) ? 1 : 0;
  const size_t size = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return 0;
  const auto is_continuation = [](char c) { return (c & 0xC0) == 0x80; };
  return std::ranges::all_of(text.substr(1, size - 1), is_continuation) ? size : 0;
}

}  // namespace

RepairedJson repair_json(std::string_view text) {
  RepairedJson result;
  size_t offset = 0;
  const auto copy_bytes = [&](size_t size) {
    result.text += text.substr(offset, size);
    offset += size;
  };
  const auto replace_bytes = [&](size_t size, const char* replacement, std::string_view reason) {
    if (std::ranges::count(result.repairs, reason, &RepairedJson::Repair::description) == 0)
      result.repairs.push_back({offset, reason});
    result.text += replacement;
    offset += size;
  };
  for (bool is_in_string = false; offset < text.size();) {
    const std::string_view remaining = text.substr(offset);
    if (remaining[0] == '"') {
      is_in_string = !is_in_string;
      copy_bytes(1);
    } else if (is_in_string) {
      const size_t size = get_character_size(remaining);
      size > 0 ? copy_bytes(size)
               : replace_bytes(1, "?", "control characters and invalid UTF-8 are replaced");
    } else if (remaining[0] == ',') {
      const size_t next = remaining.find_first_not_of(kWhitespace, 1);
      const bool is_trailing =
          next != remaining.npos && (remaining[next] == ']' || remaining[next] == '}');
      is_trailing ? replace_bytes(1, "", "trailing commas are ignored") : copy_bytes(1);
    } else {
      const std::string_view token = remaining.substr(0, remaining.find_first_of(kDelimiters));
      is_non_finite_number(token)
          ? replace_bytes(token.size(), "null", "NaN and infinite numbers are read as null")
          : copy_bytes(std::max<size_t>(token.size(), 1));
    }
  }
  return result;
}

}  // namespace tiletrace::gltf
