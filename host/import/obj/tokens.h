// Validates the syntax of OBJ numbers and face corners.
#pragma once

#include <string_view>

#include "host/support/text.h"

namespace tiletrace::obj {

// The skip functions remove the matched characters from the front of `text`.
inline bool skip_either(std::string_view& text, char first, char second) {
  const bool found = !text.empty() && (text[0] == first || text[0] == second);
  text.remove_prefix(found);
  return found;
}

inline size_t skip_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

inline bool is_decimal(std::string_view word) {
  skip_either(word, '-', '+');
  size_t digit_count = skip_digits(word);
  if (skip_either(word, '.', '.')) digit_count += skip_digits(word);
  if (skip_either(word, 'e', 'E')) {
    skip_either(word, '-', '+');
    const size_t exponent_digit_count = skip_digits(word);
    if (exponent_digit_count == 0 || exponent_digit_count > 4) return false;
  }
  return digit_count > 0 && word.empty();
}

// v, v/vt, v//vn or v/vt/vn. Nine digits always fit tinyobjloader's int.
inline bool is_corner(std::string_view word) {
  for (int part = 0; part < 3; ++part) {
    const bool needs_digits = skip_either(word, '-', '+') || part == 0;
    const size_t digit_count = skip_digits(word);
    if (digit_count > 9 || (needs_digits && digit_count == 0)) return false;
    if (part == 2 || !skip_either(word, '/', '/')) break;
  }
  return word.empty();
}

}  // namespace tiletrace::obj
