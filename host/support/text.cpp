#include "host/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace tiletrace {
namespace {

template <typename Number>
std::optional<Number> parse_numeric(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  Number value{};
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// Searches a window at a time, so that a file with one kind of line ending is not searched to its
// end for the other kind on every line.
size_t find_line_end(std::string_view text) {
  constexpr size_t kWindowBytes = 128;
  for (size_t start = 0; start < text.size(); start += kWindowBytes) {
    const std::string_view window = text.substr(start, kWindowBytes);
    const size_t newline_offset = window.find('\n');
    const size_t end = std::min(newline_offset, window.substr(0, newline_offset).find('\r'));
    if (end != std::string_view::npos) return start + end;
  }
  return text.size();
}

// The byte count of the first character, or 0 if it is a control character or invalid UTF-8.
size_t measure_printable_character(std::string_view text) {
  // By byte count. A smaller code point is overlong or, with two bytes, a C1 control character.
  constexpr uint32_t kMinCodePoints[] = {0, 0, 0xA0, 0x800, 0x10000};
  const auto lead_byte = static_cast<uint8_t>(text.front());
  const auto byte_count = static_cast<size_t>(std::countl_one(lead_byte));
  if (byte_count == 0) return lead_byte >= ' ' && lead_byte != 0x7F ? 1 : 0;
  if (byte_count == 1 || byte_count > 4 || byte_count > text.size()) return 0;
  uint32_t code_point = lead_byte & (0x7FU >> byte_count);
  for (const char byte : text.substr(1, byte_count - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code_point = code_point << 6 | (byte & 0x3F);
  }
  const bool is_scalar_value =
      code_point < 0xD800 || (code_point > 0xDFFF && code_point < 0x110000);
  return is_scalar_value && code_point >= kMinCodePoints[byte_count] ? byte_count : 0;
}

}  // namespace

std::string_view consume_line(std::string_view& text) {
  const std::string_view line = text.substr(0, find_line_end(text));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

size_t get_line_number(std::string_view text, size_t offset) {
  size_t line = 1;
  for (size_t i = 0; i < std::min(offset, text.size()); ++i) {
    line += is_line_end(text[i]) && !text.substr(i).starts_with("\r\n");
  }
  return line;
}

std::vector<std::string_view> split_into_chunks(std::string_view text, size_t size) {
  std::vector<std::string_view> chunks;
  while (!text.empty()) {
    std::string_view remaining = text.substr(std::min(size, text.size()));
    consume_line(remaining);  // only the tail of a line, which may have lost its backslash
    while (trim_whitespace(consume_line(remaining)).ends_with('\\')) {
    }
    chunks.push_back(text.substr(0, text.size() - remaining.size()));
    text = remaining;
  }
  return chunks;
}

std::string_view skip_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view trim_whitespace(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view remove_quotes(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string to_lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lowercase(c);
  return result;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b,
                            [](char x, char y) { return to_lowercase(x) == to_lowercase(y); });
}

std::string escape_text(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const size_t byte_count = measure_printable_character(text);
    escaped += text.substr(0, byte_count);
    if (byte_count == 0) escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    text.remove_prefix(std::max<size_t>(byte_count, 1));
  }
  return escaped;
}

std::string quote_excerpt(std::string_view text) {
  constexpr size_t kMaxExcerptBytes = 120;
  std::string result(text.substr(0, kMaxExcerptBytes));
  std::ranges::replace_if(
      result, [](char c) { return c != ' ' && is_space(c); }, '?');
  return "'" + result + (text.size() > kMaxExcerptBytes ? "...'" : "'");
}

std::optional<double> parse_double(std::string_view word) { return parse_numeric<double>(word); }

std::optional<int64_t> parse_integer(std::string_view word) { return parse_numeric<int64_t>(word); }

std::optional<float> parse_float(std::string_view word) {
  // Read as a double, so that a value too small for a float becomes zero.
  const std::optional<double> value = parse_numeric<double>(word);
  if (!value || !std::isfinite(static_cast<float>(*value))) return std::nullopt;
  return static_cast<float>(*value);
}

std::string describe_invalid_number(std::string_view word) {
  if (word.empty()) return "a number is missing";
  const bool has_comma = word.find(',') != std::string_view::npos;
  return quote_excerpt(word) + " is not a finite number" +
         (has_comma ? "; write decimals with a point, and separate numbers with spaces" : "");
}

}  // namespace tiletrace
