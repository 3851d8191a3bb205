#include "host/benchmark/report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tiletrace {
namespace {

std::vector<std::vector<Cell>> prepend_headings(const Table& table) {
  std::vector<std::vector<Cell>> lines{{table.headings.begin(), table.headings.end()}};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  return lines;
}

size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string format_csv_field(const Cell& cell) {
  if (cell.number) return fmt::format("{:.12g}", *cell.number);
  const size_t first = cell.text.find_first_not_of(' ');
  const bool is_formula = first != std::string::npos && cell.text.find_first_of("=+-@") == first;
  // Some spreadsheets also split at semicolons.
  if (!is_formula && cell.text.find_first_of(",;\"") == std::string::npos) return cell.text;
  std::string field = is_formula ? "\"'" : "\"";
  for (const char c : cell.text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace

Cell::Cell(double value, int decimals, std::string_view suffix) {
  if (!std::isfinite(value)) return;
  text = fmt::format("{:.{}f}{}", value, decimals, suffix);
  number = value;
}

void Table::add_row(const std::vector<NamedCell>& cells) {
  rows.emplace_back(headings.size());
  set_cells(cells);
}

void Table::set_cells(const std::vector<NamedCell>& cells) {
  for (const auto& [heading, value] : cells) {
    const size_t column = std::ranges::find(headings, heading) - headings.begin();
    if (column == headings.size()) {
      headings.push_back(heading);
      for (std::vector<Cell>& row : rows) row.emplace_back();
    }
    rows.back()[column] = value;
  }
}

bool Table::has_numbers(size_t column) const {
  return std::ranges::any_of(rows, [&](const auto& row) { return row[column].number.has_value(); });
}

std::string format_aligned_text(const Table& table) {
  const std::vector<std::vector<Cell>> cells = prepend_headings(table);
  std::vector<std::string> lines(cells.size());
  for (size_t column = 0; column < table.headings.size(); ++column) {
    size_t width = 0;
    for (const auto& row : cells) width = std::max(width, count_characters(row[column].text));
    const bool is_right_aligned = table.has_numbers(column);
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string& text = cells[i][column].text;
      const std::string padding(width - count_characters(text), ' ');
      lines[i] += (is_right_aligned ? padding + text : text + padding) + "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string format_csv(const Table& table) {
  std::string text;
  for (const std::vector<Cell>& row : prepend_headings(table)) {
    for (size_t i = 0; i < row.size(); ++i) text += (i == 0 ? "" : ",") + format_csv_field(row[i]);
    text += "\r\n";
  }
  return text;
}

}  // namespace tiletrace
