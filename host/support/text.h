// Words, lines and numbers, for the text formats. Lines end in LF, CR LF or CR.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tiletrace {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Includes control characters, since old programs pad files with NUL or end them with Ctrl-Z.
inline bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline char to_lowercase(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// Removes the next word from `text` and returns it. Empty when none is left.
inline std::string_view consume_word(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && is_space(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word(text.data() + begin, end - begin);
  text.remove_prefix(end);
  return word;
}

// Removes the next line from `text` and returns it without its line end.
std::string_view consume_line(std::string_view& text);

// The line, counted from 1, that contains the byte at `offset`. Linear in the offset.
size_t get_line_number(std::string_view text, size_t offset);

// Splits text at line ends into chunks of at least `size` bytes, for parallel parsing. It never
// splits after a line that ends in a backslash.
std::vector<std::string_view> split_into_chunks(std::string_view text, size_t size);

std::string_view skip_bom(std::string_view text);  // UTF-8's
std::string_view trim_whitespace(std::string_view text);
std::string_view remove_quotes(std::string_view text);  // drops one pair of double quotes
std::string to_lowercase(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

// "a, b, c", from the member `name` of each entry of a table.
template <class Table, class Name>
std::string join_names(const Table& table, Name name) {
  std::string list;
  for (const auto& entry : table)
    list.append(list.empty() ? "" : ", ").append(std::invoke(name, entry));
  return list;
}

// Replaces each byte of a control character (C0, DEL or C1) or of invalid UTF-8 with \xNN. The
// result is one line of valid UTF-8, and escaping it again leaves it unchanged.
std::string escape_text(std::string_view text);

// A short, printable excerpt in single quotes, for messages.
std::string quote_excerpt(std::string_view text);

// The entire word must be the number, with an optional sign. parse_float rejects NaN, infinities
// and overflow; parse_double accepts NaN and infinities. They are locale-independent.
std::optional<float> parse_float(std::string_view word);
std::optional<double> parse_double(std::string_view word);
std::optional<int64_t> parse_integer(std::string_view word);

// The error message for a word that parse_float rejected.
std::string describe_invalid_number(std::string_view word);

}  // namespace tiletrace
