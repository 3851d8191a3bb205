// Scatter plots, line plots, bar charts and heat maps, as inline SVG.
#pragma once

#include "host/benchmark/report/table.h"

namespace tiletrace {

// Escapes text for an element's content or a quoted attribute.
std::string escape_markup(std::string_view text);

struct Plot {
  std::string caption;
  std::string svg;
};

struct PlotAxis {
  // Log2 is for byte sizes, with ticks such as 4Ki and 1Mi. A linear axis starts at zero.
  enum class Scale { Linear, Log10, Log2 };
  std::string title;
  Scale scale = Scale::Linear;
};

struct PlotPoint {
  double x, y;
  std::string tooltip;  // the coordinates if empty
};

struct PlotSeries {
  std::string name;
  std::vector<PlotPoint> points;
  bool has_line = false;  // connects consecutive points
};

// Omits points whose scaled coordinates are not finite.
std::string draw_xy_plot(const PlotAxis& x, const PlotAxis& y, std::vector<PlotSeries> series);

// Horizontal bars that start at zero, each labeled with its name and value.
std::string draw_bar_chart(const std::vector<NamedCell>& bars);

// The table's first column labels the rows with text. Color is logarithmic in a cell's number, with
// the minimum lightest; a cell without a positive number is gray.
std::string draw_heat_map(const Table& table, std::string_view column_title);

}  // namespace tiletrace
