#include "host/benchmark/probe/probe_report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "host/benchmark/report/document.h"
#include "host/support/json.h"

namespace tiletrace {
namespace {

Json make_property_json(const std::vector<NamedCell>& properties) {
  Json json;
  for (const auto& [name, value] : properties) {
    std::string key = to_lowercase(name);
    std::ranges::replace(key, ' ', '_');
    json[key] = value.number ? Json(*value.number) : Json(value.text);
    if (value.number && *value.number == std::floor(*value.number))
      json[key] = std::llround(*value.number);
  }
  return json;
}

Json make_kernel_json(const ProbedKernel& kernel) {
  Json json = make_property_json(kernel.attributes);
  for (size_t i = 0; i < kernel.occupancy.size(); ++i) {
    json["occupancy"][std::to_string(kProbedBlockSizes[i])] = kernel.occupancy[i];
  }
  return json;
}

Json make_measurement_json(const ProbeMeasurement& measurement) {
  const auto& [test, is_gpu, row, rate] = measurement;
  Json json{{"test", test},      {"name", row.name},      {"device", is_gpu ? "gpu" : "cpu"},
            {"unit", row.unit},  {"median", rate.median}, {"spread", rate.robust_stddev},
            {"least", rate.min}, {"most", rate.max},      {"runs", rate.count}};
  if (row.working_set_bytes != 0) json["working_set_bytes"] = row.working_set_bytes;
  if (row.reference.value != 0) {
    json["share"] = rate.median / row.reference.value;
    json["share_of"] = row.reference.name;
  }
  if (row.reference.is_theoretical) json["limit"] = row.reference.value;
  return json;
}

// Three significant digits, or all integer digits if there are more.
Cell make_rate_cell(double rate) {
  return {rate, rate > 0 ? std::max(2 - static_cast<int>(std::floor(std::log10(rate))), 0) : 0};
}

Table make_property_table(const std::vector<NamedCell>& properties) {
  Table table;
  for (const auto& [name, value] : properties)
    table.add_row({{"property", name}, {"value", value}});
  return table;
}

Table make_kernel_table(const ProbeReport& report) {
  Table table;
  for (const ProbedKernel& kernel : report.kernels) {
    table.add_row(kernel.attributes);
    for (size_t i = 0; i < kernel.occupancy.size(); ++i) {
      const std::string heading =
          (i == 0 ? "occupancy at " : "") + std::to_string(kProbedBlockSizes[i]);
      table.set_cells({{heading, Cell(100 * kernel.occupancy[i], 0, "%")}});
    }
  }
  return table;
}

// The GPU and CPU rates of one measurement share a row.
Table make_rate_table(const ProbeReport& report) {
  Table table{{"test", "measurement", "unit", "CPU", "CPU spread", "fraction", "of"}};
  if (!report.gpu.empty()) table.headings.insert(table.headings.begin() + 3, {"GPU", "GPU spread"});
  std::set<std::string> names;
  for (const ProbeMeasurement& first : report.measurements) {
    if (!names.insert(first.test + first.row.name).second) continue;
    table.add_row(
        {{"test", first.test}, {"measurement", first.row.name}, {"unit", first.row.unit}});
    for (const auto& [test, is_gpu, row, rate] : report.measurements) {
      if (test != first.test || row.name != first.row.name) continue;
      const std::string device = is_gpu ? "GPU" : "CPU";
      table.set_cells({{device, make_rate_cell(rate.median)},
                       {device + " spread", Cell(100 * rate.get_relative_stddev(), 1, "%")}});
      if (row.reference.value == 0) continue;
      table.set_cells({{"fraction", Cell(100 * rate.median / row.reference.value, 1, "%")},
                       {"of", row.reference.name}});
    }
  }
  return table;
}

// A curve over the working set size, and a bar chart for each other test with comparable rows.
std::vector<Plot> plot_rates(const ProbeReport& report) {
  std::vector<PlotSeries> curves{{"GPU", {}, true}, {"CPU", {}, true}};
  std::map<std::string, std::vector<NamedCell>> bars_by_caption;
  for (const auto& [test, is_gpu, row, rate] : report.measurements) {
    if (row.working_set_bytes != 0) {
      curves[is_gpu ? 0 : 1].points.push_back({1.0 * row.working_set_bytes, rate.median});
    } else if (is_gpu) {
      bars_by_caption[test + ", " + row.unit].push_back({row.name, make_rate_cell(rate.median)});
    }
  }
  std::erase_if(curves, [](const PlotSeries& curve) { return curve.points.empty(); });
  std::vector<Plot> plots;
  if (!curves.empty()) {
    const PlotAxis x{"bytes", PlotAxis::Scale::Log2}, y{"G loads/s", PlotAxis::Scale::Log10};
    plots.push_back({"chase, by working set", draw_xy_plot(x, y, curves)});
  }
  for (const auto& [caption, bars] : bars_by_caption) {
    if (bars.size() > 1) plots.push_back({caption, draw_bar_chart(bars)});
  }
  return plots;
}

Document make_document(const ProbeReport& report) {
  const std::string devices = (report.gpu.empty() ? "" : report.gpu + " and ") + report.cpu;
  const std::vector<Section> sections{{"Device", make_property_table(report.properties)},
                                      {"Path-tracing kernels", make_kernel_table(report)},
                                      {"Rates", make_rate_table(report), plot_rates(report)},
                                      {"Scene", make_property_table(report.scene)}};
  return {"tiletrace probe: " + devices, devices, sections, report.notes};
}

}  // namespace

std::string format_probe_json(const ProbeReport& report) {
  Json kernels = Json::array();
  for (const ProbedKernel& kernel : report.kernels) kernels.push_back(make_kernel_json(kernel));
  Json measurements = Json::array();
  for (const ProbeMeasurement& entry : report.measurements)
    measurements.push_back(make_measurement_json(entry));
  return format_json({{"version", 1},
                      {"gpu", report.gpu.empty() ? Json() : Json(report.gpu)},
                      {"cpu", report.cpu},
                      {"notes", report.notes},
                      {"device", make_property_json(report.properties)},
                      {"kernels", kernels},
                      {"measurements", measurements},
                      {"scene", make_property_json(report.scene)},
                      {"seconds", report.seconds}});
}

std::string format_probe_text(const ProbeReport& report) {
  return format_text(make_document(report));
}

std::string format_probe_html(const ProbeReport& report) {
  return format_html(make_document(report));
}

}  // namespace tiletrace
