// A table of text and numbers, formatted for the terminal or as CSV.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/support/text.h"

namespace tiletrace {

// The text is passed through escape_text, so every output format is valid UTF-8.
struct Cell {
  Cell(const std::string& content = "") : text(escape_text(content)) {}
  Cell(const char* content) : text(escape_text(content)) {}
  // The cell is empty if `value` is not finite.
  Cell(double value, int decimals = 0, std::string_view suffix = "");

  std::string text;
  std::optional<double> number;  // the unrounded value of `text`
};

struct NamedCell {
  std::string name;
  Cell value;
};

// Every row has a cell for each heading.
struct Table {
  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;

  void add_row(const std::vector<NamedCell>& cells);
  // Sets cells of the last row by heading. An unknown heading appends a column.
  void set_cells(const std::vector<NamedCell>& cells);
  bool has_numbers(size_t column) const;
};

// Numeric columns are right-aligned.
std::string format_aligned_text(const Table& table);

// RFC 4180, with unrounded numbers. Text that a spreadsheet would evaluate as a formula gets a
// leading apostrophe.
std::string format_csv(const Table& table);

}  // namespace tiletrace
