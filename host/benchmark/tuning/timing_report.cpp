#include "host/benchmark/tuning/timing_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/benchmark/report/document.h"
#include "host/benchmark/tuning/grid.h"
#include "host/benchmark/tuning/tables.h"
#include "host/device/tuning_cache.h"
#include "host/device/versions.h"

namespace tiletrace::tuning {
namespace {

// More columns would not be legible.
constexpr size_t kMaxHeatMapColumnCount = 14;

Cell make_time_cell(const Row& row) {
  const double milliseconds = row.get_median("time");
  return {milliseconds, milliseconds < 1000 ? 1 : 0};
}

// The axes are the first two settings that vary, padded with constant ones if necessary.
Plot plot_time_heat_map(const Results& results, size_t scene_index) {
  std::vector<Row> rows = results.rows;
  std::erase_if(rows,
                [&](const Row& row) { return row.scene_index != scene_index || !row.in_grid; });
  const auto collect_values = [&](const LaunchSetting& setting) {
    std::set<uint32_t> values;
    for (const Row& row : rows) values.insert(row.settings.*setting.member);
    return values;
  };
  std::vector<LaunchSetting> axes = list_applicable_settings(results.device);
  std::ranges::stable_sort(axes, {},
                           [&](const auto& axis) { return collect_values(axis).size() < 2; });
  if (collect_values(axes[1]).size() > kMaxHeatMapColumnCount) std::swap(axes[0], axes[1]);

  std::map<std::pair<uint32_t, uint32_t>, Cell> cells;
  for (const Row& row : rows) {
    Cell& cell = cells[{row.settings.*axes[0].member, row.settings.*axes[1].member}];
    if (row.is_timed() && (!cell.number || row.get_median("time") < cell.number)) {
      cell = make_time_cell(row);
    } else if (row.has_failed() && !cell.number) {
      cell = row.runs.back().status == ExceedsLimits ? "invalid" : "failed";
    }
  }
  Table table;
  const std::set<uint32_t> columns = collect_values(axes[1]);
  for (const uint32_t y : collect_values(axes[0])) {
    table.add_row({{std::string(axes[0].name), make_setting_cell(axes[0], y).text}});
    for (const uint32_t x : columns) {
      table.set_cells({{make_setting_cell(axes[1], x).text, cells[{y, x}]}});
    }
  }
  return {"Milliseconds, minimum over the other settings", draw_heat_map(table, axes[1].name)};
}

// `rows` is sorted by time.
Plot plot_occupancy(const std::vector<const Row*>& rows) {
  // In descending order the default is last, and is therefore drawn on top.
  std::map<std::string, std::vector<PlotPoint>, std::greater<>> groups;
  for (const Row* row : rows) {
    const Cell time = make_time_cell(*row);
    groups[row->is_default ? "default" : fmt::format("opt-level {}", row->settings.opt_level)]
        .push_back({100 * row->get_worst_kernel_attributes().occupancy, *time.number,
                    time.text + " ms: " + format_settings(row->settings)});
  }
  std::vector<PlotSeries> series;
  series.reserve(groups.size());
  for (const auto& [name, points] : groups) series.push_back({name, points});
  const bool is_logarithmic = rows.back()->get_median("time") > 20 * rows[0]->get_median("time");
  const PlotAxis y{"milliseconds",
                   is_logarithmic ? PlotAxis::Scale::Log10 : PlotAxis::Scale::Linear};
  return {"Time against occupancy", draw_xy_plot({"minimum kernel occupancy, %"}, y, series)};
}

std::vector<Section> make_bench_sections(const Results& results) {
  std::vector<NamedCell> times, rates;
  for (const Row& row : results.rows) {
    if (!row.is_timed()) continue;
    const std::string& name = results.scenes[row.scene_index];
    times.push_back({name, make_time_cell(row)});
    rates.push_back({name, Cell(row.get_median("paths_per_second") / 1e6, 2)});
  }
  const std::vector<Plot> plots{{"Whole process, milliseconds", draw_bar_chart(times)},
                                {"Million paths per second", draw_bar_chart(rates)}};
  const BenchTables tables = make_bench_tables(results);
  return {{"Throughput and memory", tables.throughput, plots},
          {"Phases", tables.phases},
          {"Launch settings", tables.settings},
          {"Failures", tables.failures}};
}

std::vector<Section> make_sweep_sections(const Results& results) {
  std::vector<Section> sections;
  for (size_t i = 0; i < results.scenes.size(); ++i) {
    if (const std::vector<const Row*> rows = results.rank_rows(i); !rows.empty()) {
      sections.push_back({results.scenes[i] + ": " + format_frame_settings(rows[0]->runs.back()),
                          make_ranking_table(results, i),
                          {plot_time_heat_map(results, i)}});
      if (results.device.is_gpu) sections.back().plots.push_back(plot_occupancy(rows));
    }
    sections.push_back({results.scenes[i] + ": failures", make_failure_table(results, i)});
  }
  return sections;
}

Document make_document(const Results& results) {
  const DeviceInfo& device = results.device;
  std::string introduction = fmt::format("tiletrace {} on {}", get_program_version(), device.name);
  if (device.is_gpu) {
    introduction +=
        fmt::format(", {} driver, kernels {}", device.driver, get_kernel_version(device));
  }
  introduction += results.whole_process ? ". Times are medians of whole processes."
                                        : ". Times are medians of the render phase.";
  return {"tiletrace " + results.command, introduction,
          results.command == "bench" ? make_bench_sections(results) : make_sweep_sections(results),
          results.findings};
}

}  // namespace

std::string format_text_report(const Results& results) {
  return format_text(make_document(results));
}

std::string format_html_report(const Results& results) {
  return format_html(make_document(results));
}

}  // namespace tiletrace::tuning
