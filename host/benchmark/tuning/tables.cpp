#include "host/benchmark/tuning/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/benchmark/tuning/grid.h"
#include "host/benchmark/tuning/t4.h"

namespace tiletrace::tuning {
namespace {

using Settings = std::vector<LaunchSetting>;

// The settings that differ from their built-in value in any row.
Settings find_varied_settings(const Results& results) {
  Settings varied;
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const auto is_changed = [&](const Row& row) {
      return row.settings.*setting.member != LaunchSettings().*setting.member;
    };
    if (std::ranges::any_of(results.rows, is_changed)) varied.push_back(setting);
  }
  return varied;
}

std::vector<NamedCell> make_setting_cells(std::span<const LaunchSetting> settings, const Row& row) {
  std::vector<NamedCell> cells;
  for (const LaunchSetting& setting : settings) {
    cells.push_back(
        {std::string(setting.name), make_setting_cell(setting, row.settings.*setting.member)});
  }
  return cells;
}

std::vector<NamedCell> make_kernel_cells(const Row& row) {
  if (!row.runs.back().device.is_gpu) return {};
  const KernelReport kernel = row.get_worst_kernel_attributes();
  return {{"registers", kernel.register_count},
          {"local bytes", kernel.local_bytes},
          {"occupancy", Cell(kernel.occupancy, 2)}};
}

Cell make_summary_cell(const Row& row, std::string_view metric, double scale, int decimals) {
  const Summary summary = row.summarize_metric(metric);
  return {scale * summary.median, decimals,
          fmt::format(" ±{:.{}f}", scale * summary.robust_stddev, decimals)};
}

void add_csv_row(Table& table, const Results& results, const Row& row) {
  const Measurement& run = row.runs.back();
  table.add_row({{"scene", results.scenes[row.scene_index]}, {"device", results.device.name}});
  table.set_cells(make_setting_cells(get_launch_setting_table(), row));
  table.set_cells(
      {{"default", row.is_default ? "yes" : "no"}, {"status", get_t4_invalidity(run.status)}});
  if (row.is_timed()) {
    table.set_cells({{"runs", row.runs.size()}});
    for (const Metric& metric : row.collect_metrics(results.whole_process)) {
      const std::string unit = metric.unit == "1/s" ? "" : "_" + metric.unit;
      const Summary summary = summarize(metric.values);
      table.set_cells({{metric.name + unit, summary.median},
                       {metric.name + "_spread" + unit, summary.robust_stddev}});
    }
    table.set_cells({{"compile_s", row.compile_seconds}});
    table.set_cells(make_kernel_cells(row));
  }
  table.set_cells({{"reason", run.reason}});
}

}  // namespace

Cell make_setting_cell(const LaunchSetting& setting, uint32_t value) {
  return value < setting.min_value ? Cell("default") : Cell(value);
}

Table make_ranking_table(const Results& results, size_t scene_index) {
  const std::vector<const Row*> rows = results.rank_rows(scene_index);
  const auto default_row = std::ranges::find_if(rows, &Row::is_default);
  const Settings settings = find_varied_settings(results);
  Table table;
  for (const Row* row : rows) {
    const Summary time = row->summarize_metric("time");
    const Cell stddev = time.count > 1 ? Cell(100 * time.get_relative_stddev(), 1, "%") : Cell();
    table.add_row(make_setting_cells(settings, *row));
    table.set_cells({{"ms", Cell(time.median, 1)}, {"spread", stddev}});
    if (default_row != rows.end()) {
      table.set_cells({{"vs default", Cell(time.median / (*default_row)->get_median("time"), 3)}});
    }
    table.set_cells({{"Mpaths/s", Cell(row->get_median("paths_per_second") / 1e6, 2)}});
    table.set_cells(make_kernel_cells(*row));
    if (results.device.is_gpu) table.set_cells({{"compile s", Cell(row->compile_seconds, 1)}});
    table.set_cells({{"runs", time.count}, {"note", row->is_default ? "default" : ""}});
  }
  return table;
}

Table make_failure_table(const Results& results, size_t scene_index) {
  const Settings settings = find_varied_settings(results);
  Table table;
  for (const Row& row : results.rows) {
    if (row.scene_index != scene_index || !row.has_failed()) continue;
    table.add_row(make_setting_cells(settings, row));
    table.set_cells({{"reason", row.runs.back().reason}});
  }
  return table;
}

BenchTables make_bench_tables(const Results& results) {
  BenchTables tables;
  auto& [throughput, phases, settings, failures] = tables;
  for (const Row& row : results.rows) {
    const NamedCell scene{"scene", results.scenes[row.scene_index]};
    if (row.has_failed()) failures.add_row({scene, {"reason", row.runs.back().reason}});
    if (!row.is_timed()) continue;
    throughput.add_row({scene,
                        {"frame", format_frame_settings(row.runs.back())},
                        {"process ms", make_summary_cell(row, "time", 1, 1)},
                        {"Mpaths/s", make_summary_cell(row, "paths_per_second", 1e-6, 2)},
                        {"Mrays/s", make_summary_cell(row, "rays_per_second", 1e-6, 2)}});
    if (results.device.is_gpu) throughput.set_cells({{"GPU MB", row.get_median("gpu_memory")}});
    throughput.set_cells({{"host MB", row.get_median("host_memory")}});
    phases.add_row({scene});
    for (const auto& [phase, seconds] : row.runs.back().phases) {
      phases.set_cells({{phase + " ms", make_summary_cell(row, phase + "_time", 1, 1)}});
    }
    settings.add_row({scene});
    settings.set_cells(make_setting_cells(list_applicable_settings(results.device), row));
    settings.set_cells(make_kernel_cells(row));
  }
  return tables;
}

Table make_csv_table(const Results& results) {
  Table table;
  for (size_t scene_index = 0; scene_index < results.scenes.size(); ++scene_index) {
    for (const Row* row : results.rank_rows(scene_index)) add_csv_row(table, results, *row);
  }
  for (const Row& row : results.rows) {
    if (row.has_failed()) add_csv_row(table, results, row);
  }
  return table;
}

}  // namespace tiletrace::tuning
