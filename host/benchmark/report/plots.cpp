#include "host/benchmark/report/plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tiletrace {
namespace {

using Scale = PlotAxis::Scale;

constexpr double kWidth = 600;
constexpr double kCharacterWidth = 7;
constexpr double kLineHeight = 18;

struct Point {
  double x, y;
};

// Builds an inline SVG image. Labels and tooltips are escaped.
class Svg {
 public:
  // The label is centered vertically on `position`. `anchor` is a value of SVG's text-anchor.
  void add_text(Point position, std::string_view label, const char* anchor = "middle",
                const char* color = "currentColor") {
    shapes_ += fmt::format(
        "<text x='{:.1f}' y='{:.1f}' dy='.35em' text-anchor='{}' fill='{}' "
        "pointer-events='none'>{}</text>\n",
        position.x, position.y, anchor, color, escape_markup(label));
  }

  void add_vertical_text(Point center, std::string_view label) {
    shapes_ += fmt::format("<g transform='rotate(-90 {:.1f} {:.1f})'>", center.x, center.y);
    add_text(center, label);
    shapes_ += "</g>\n";
  }

  void add_line(Point from, Point to, std::string_view attributes = "class='grid'") {
    shapes_ += fmt::format("<path {} d='M{:.1f} {:.1f}L{:.1f} {:.1f}'/>\n", attributes, from.x,
                           from.y, to.x, to.y);
  }

  void add_circle(Point center, std::string_view color, std::string_view tooltip) {
    shapes_ += fmt::format(
        "<circle cx='{:.1f}' cy='{:.1f}' r='3.5' opacity='.8' "
        "fill='{}'><title>{}</title></circle>\n",
        center.x, center.y, color, escape_markup(tooltip));
  }

  void add_rectangle(Point corner, Point size, std::string_view color, std::string_view tooltip) {
    shapes_ += fmt::format(
        "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' "
        "fill='{}'><title>{}</title></rect>\n",
        corner.x, corner.y, size.x, size.y, color, escape_markup(tooltip));
  }

  std::string format_markup(double height) const {
    return fmt::format("<svg viewBox='0 0 {} {}' role='img'>\n{}</svg>", kWidth, height, shapes_);
  }

 private:
  std::string shapes_;
};

// The Okabe-Ito palette, which is colorblind-safe.
std::string_view get_series_color(size_t index) {
  constexpr std::string_view kColors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#f0e442", "#888888"};
  return kColors[index % std::size(kColors)];
}

double estimate_text_width(std::string_view text) {
  return kCharacterWidth * static_cast<double>(text.size());
}

struct Range {
  double min = INFINITY;
  double max = -INFINITY;

  void add(double value) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  double normalize(double value) const { return max > min ? (value - min) / (max - min) : 0; }
};

// The result is not finite if `value` is outside the scale's domain.
double apply_scale(Scale scale, double value) {
  if (scale == Scale::Linear) return value;
  return scale == Scale::Log2 ? std::log2(value) : std::log10(value);
}

std::string format_tick_label(Scale scale, double position) {
  if (scale == Scale::Log2 && position >= 10 && position < 50) {
    const int exponent = static_cast<int>(position);
    return fmt::format("{}{}i", 1 << exponent % 10, " KMGT"[exponent / 10]);
  }
  const double base = scale == Scale::Log2 ? 2 : 10;
  return fmt::format("{:g}", scale == Scale::Linear ? position : std::pow(base, position));
}

// Extends `range` to multiples of the tick step, and returns the ticks' scaled coordinates.
std::vector<double> choose_ticks(Scale scale, Range& range) {
  constexpr double kMaxStepCount = 8;
  if (scale == Scale::Linear || range.min > range.max) range.add(0);
  if (range.min == range.max) range.max += 1;
  const double min_step = (range.max - range.min) / kMaxStepCount;
  double step = std::ceil(min_step);
  if (scale == Scale::Linear) {
    const double decade = std::pow(10, std::floor(std::log10(min_step)));
    step = decade * (min_step <= 2 * decade ? 2 : (min_step <= 5 * decade ? 5 : 10));
  }
  const auto last = std::llround(std::ceil(range.max / step));
  std::vector<double> ticks;
  for (auto i = std::llround(std::floor(range.min / step)); i <= last; ++i) {
    ticks.push_back(static_cast<double>(i) * step);
  }
  range = {ticks.front(), ticks.back()};
  return ticks;
}

// Wraps the entries to the plot's width, and returns the y coordinate below the last line.
double draw_legend(Svg& svg, const std::vector<PlotSeries>& series, Point start) {
  Point next = start;
  for (size_t i = 0; i < series.size(); ++i) {
    const double width = estimate_text_width(series[i].name) + 24;
    if (next.x > start.x && next.x + width > kWidth) next = {start.x, next.y + kLineHeight};
    svg.add_circle(next, get_series_color(i), series[i].name);
    svg.add_text({next.x + 8, next.y}, series[i].name, "start");
    next.x += width;
  }
  return next.y + kLineHeight;
}

// Maps [0, 1] from pale yellow through teal to dark blue.
std::string interpolate_heat_color(double fraction) {
  constexpr double kStops[3][3] = {{255, 250, 190}, {65, 182, 196}, {25, 45, 125}};
  const int stop = fraction < 0.5 ? 0 : 1;
  const auto channel = [&](int i) {
    return std::lerp(kStops[stop][i], kStops[stop + 1][i], 2 * fraction - stop);
  };
  return fmt::format("rgb({:.0f},{:.0f},{:.0f})", channel(0), channel(1), channel(2));
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : escape_text(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return escaped;
}

std::string draw_xy_plot(const PlotAxis& x, const PlotAxis& y, std::vector<PlotSeries> series) {
  constexpr double kLeft = 70, kRight = kWidth - 24, kTop = 14, kBottom = 290;
  Range x_range, y_range;
  for (PlotSeries& entry : series) {
    for (PlotPoint& point : entry.points) {
      if (point.tooltip.empty()) point.tooltip = fmt::format("{:g}, {:g}", point.x, point.y);
      point.x = apply_scale(x.scale, point.x);
      point.y = apply_scale(y.scale, point.y);
    }
    std::erase_if(entry.points, [](const PlotPoint& p) { return !std::isfinite(p.x + p.y); });
    for (const PlotPoint& point : entry.points) {
      x_range.add(point.x);
      y_range.add(point.y);
    }
  }
  const auto map_to_svg = [&](double x_value, double y_value) {
    return Point{std::lerp(kLeft, kRight, x_range.normalize(x_value)),
                 std::lerp(kBottom, kTop, y_range.normalize(y_value))};
  };
  Svg svg;
  for (const double tick : choose_ticks(x.scale, x_range)) {
    const double tick_x = map_to_svg(tick, 0).x;
    svg.add_line({tick_x, kTop}, {tick_x, kBottom});
    svg.add_text({tick_x, kBottom + 14}, format_tick_label(x.scale, tick));
  }
  for (const double tick : choose_ticks(y.scale, y_range)) {
    const double tick_y = map_to_svg(0, tick).y;
    svg.add_line({kLeft, tick_y}, {kRight, tick_y});
    svg.add_text({kLeft - 6, tick_y}, format_tick_label(y.scale, tick), "end");
  }
  svg.add_text({(kLeft + kRight) / 2, kBottom + 33}, x.title);
  svg.add_vertical_text({10, (kTop + kBottom) / 2}, y.title);
  for (size_t i = 0; i < series.size(); ++i) {
    const std::string stroke = fmt::format("stroke-width='2' stroke='{}'", get_series_color(i));
    std::optional<Point> previous;
    for (const PlotPoint& point : series[i].points) {
      const Point position = map_to_svg(point.x, point.y);
      svg.add_circle(position, get_series_color(i), point.tooltip);
      if (series[i].has_line && previous) svg.add_line(*previous, position, stroke);
      previous = position;
    }
  }
  return svg.format_markup(draw_legend(svg, series, {kLeft, kBottom + 54}));
}

std::string draw_bar_chart(const std::vector<NamedCell>& bars) {
  constexpr double kRowHeight = 24;
  double left = 0;
  double value_width = 0;
  Range range{0, 0};
  for (const auto& [name, value] : bars) {
    left = std::max(left, std::min(estimate_text_width(name) + 10, kWidth / 2));
    value_width = std::max(value_width, estimate_text_width(value.text) + 10);
    range.add(value.number.value_or(0));
  }
  Svg svg;
  double y = kRowHeight;
  for (const auto& [name, value] : bars) {
    const double length = range.normalize(value.number.value_or(0)) * (kWidth - left - value_width);
    svg.add_text({left - 6, y}, name, "end");
    svg.add_rectangle({left, y - 9}, {length, 18}, get_series_color(0), name);
    svg.add_text({left + length + 6, y}, value.text, "start");
    y += kRowHeight;
  }
  return svg.format_markup(y);
}

std::string draw_heat_map(const Table& table, std::string_view column_title) {
  constexpr double kLeft = 76, kTop = 14, kRowHeight = 32;
  const std::string& row_title = table.headings.front();
  const double width = (kWidth - kLeft) / static_cast<double>(table.headings.size() - 1);
  const double bottom = kTop + kRowHeight * static_cast<double>(table.rows.size());
  Range range;
  for (const std::vector<Cell>& row : table.rows) {
    for (const Cell& cell : row) {
      if (cell.number > 0) range.add(std::log(*cell.number));
    }
  }
  // The color scale spans at least 20%, so that it does not exaggerate small differences.
  range.add(range.min + std::log(1.2));
  Svg svg;
  for (size_t column = 1; column < table.headings.size(); ++column) {
    const double x = kLeft + width * (static_cast<double>(column) - 0.5);
    double y = kTop + kRowHeight / 2;
    for (const std::vector<Cell>& row : table.rows) {
      const Cell& cell = row[column];
      const double fraction = cell.number > 0 ? range.normalize(std::log(*cell.number)) : 0;
      const std::string color = cell.number > 0 ? interpolate_heat_color(fraction) : "#ccc";
      const std::string tooltip = fmt::format("{} {}, {} {}: {}", row_title, row[0].text,
                                              column_title, table.headings[column], cell.text);
      svg.add_rectangle({x - width / 2, y - kRowHeight / 2}, {width - 2, kRowHeight - 2}, color,
                        tooltip);
      svg.add_text({x, y - 1}, cell.text, "middle", fraction > 0.65 ? "#fff" : "#000");
      if (column == 1) svg.add_text({kLeft - 6, y}, row[0].text, "end");
      y += kRowHeight;
    }
    svg.add_text({x, bottom + 12}, table.headings[column]);
  }
  svg.add_text({(kLeft + kWidth) / 2, bottom + 32}, column_title);
  svg.add_vertical_text({10, std::max(kTop + bottom, estimate_text_width(row_title)) / 2},
                        row_title);
  return svg.format_markup(bottom + 46);
}

}  // namespace tiletrace
