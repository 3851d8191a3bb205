// Splits OBJ and MTL text into statements, and passes normalized text to tinyobjloader.
#pragma once

#include <algorithm>
#include <istream>

#include "host/support/text.h"

namespace tiletrace::obj {

// Joins continued lines and skips empty ones. A comment is a statement too.
class StatementReader {
 public:
  explicit StatementReader(std::string_view text, size_t preceding_line_count = 0)
      : text_(text), line_count_(preceding_line_count) {}

  bool read_statement() {
    while (!text_.empty()) {
      line = ++line_count_;
      arguments = trim_whitespace(consume_line(text_));
      if (arguments.ends_with('\\') && !arguments.starts_with('#')) join_lines();
      keyword = consume_word(arguments);
      if (!keyword.empty()) return true;
    }
    return false;
  }

  // `name` is in lower case.
  bool has_keyword(std::string_view name) const {
    return keyword.size() == name.size() &&
           std::equal(name.begin(), name.end(), keyword.begin(),
                      [](char expected, char found) { return expected == to_lowercase(found); });
  }

  size_t get_line_count() const { return line_count_; }

  std::string_view keyword;
  std::string_view arguments;
  size_t line = 0;

 private:
  void join_lines() {
    joined_ = arguments;
    while (joined_.ends_with('\\')) {
      joined_.back() = ' ';
      line_count_ += !text_.empty();
      joined_ += trim_whitespace(consume_line(text_));
    }
    arguments = trim_whitespace(joined_);
  }

  std::string_view text_;
  size_t line_count_;
  std::string joined_;
};

// For statements with numeric arguments. The "#" in Visual C's "1.#IND" starts no comment.
inline std::string_view strip_comment(std::string_view text) {
  const size_t mark = text.find('#');
  return mark != std::string_view::npos && (mark == 0 || text[mark - 1] != '.')
             ? text.substr(0, mark)
             : text;
}

// Reads a string in place.
class TextStream : private std::streambuf, public std::istream {
 public:
  explicit TextStream(std::string& text) : std::istream(this) {
    setg(text.data(), text.data(), text.data() + text.size());
  }
};

}  // namespace tiletrace::obj
