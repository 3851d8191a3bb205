#include "host/benchmark/tuning/t4.h"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "host/device/versions.h"
#include "host/engine/stats.h"
#include "host/support/files.h"

namespace tiletrace::tuning {
namespace {

// The version of our extensions to T4.
constexpr int kFormatVersion = 1;

void add_measurements(Json& result, const Row& row, bool whole_process) {
  const auto add_value = [&](const std::string& name, double value, const std::string& unit) {
    result["measurements"].push_back({{"name", name}, {"value", value}, {"unit", unit}});
  };
  for (const Metric& metric : row.collect_metrics(whole_process)) {
    const Summary summary = summarize(metric.values);
    add_value(metric.name, summary.median, metric.unit);
    add_value(metric.name + "_spread", summary.robust_stddev, metric.unit);
    result["repeats"][metric.name] = metric.values;
  }
  result["times"]["runtimes"] = result["repeats"]["time"];
  const Measurement& run = row.runs.back();
  result["picture"] = format_frame_settings(run);
  if (!run.device.is_gpu) return;
  const KernelReport worst = row.get_worst_kernel_attributes();
  add_value("registers", worst.register_count, "");
  add_value("local_bytes", worst.local_bytes, "B");
  add_value("occupancy", worst.occupancy, "");
  for (const KernelReport& kernel : run.kernels)
    result["kernels"].push_back(serialize_fields(kernel));
}

Json make_result_json(const Results& results, const Row& row) {
  const Measurement& last = row.runs.back();
  const double compile_time = 1e3 * row.compile_seconds;
  Json result{{"timestamp", fmt::format("{:%FT%T}+00:00", fmt::gmtime(last.unix_time))},
              {"configuration", {{"scene", results.scenes[row.scene_index]}}},
              // Kernel Tuner writes the first name, and the schema has the second.
              {"times",
               {{"compilation", compile_time},
                {"compilation_time", compile_time},
                {"runtimes", Json::array()}}},
              {"invalidity", get_t4_invalidity(last.status)},
              {"correctness", last.is_correct() ? 1 : 0},
              {"objectives", {"time"}},
              {"measurements", Json::array()},
              {"default", row.is_default}};
  result["configuration"].update(serialize_fields(row.settings));
  if (row.is_timed()) {
    add_measurements(result, row, results.whole_process);
  } else {
    result["reason"] = last.reason;
  }
  return result;
}

Baseline::Scene parse_baseline_scene(const Json& result) {
  const auto summarize_times = [&result](const char* name) {
    const Summary summary = summarize(result.at("repeats").at(name).get<std::vector<double>>());
    if (summary.min <= 0) throw Error(fmt::format("repeats.{} is empty or not positive", name));
    return summary;
  };
  return {result.at("configuration").at("scene"), result.at("picture"), summarize_times("time"),
          summarize_times("render_time")};
}

}  // namespace

const char* get_t4_invalidity(MeasurementStatus status) {
  switch (status) {
    case Correct: return "correct";
    case ExceedsLimits: return "constraints";
    case CompileFailed: return "compile";
    case TimedOut: return "timeout";
    case ImageMismatch: return "correctness";
    default: return "runtime";
  }
}

std::string format_t4_json(const Results& results) {
  Json rows = Json::array();
  for (const Row& row : results.rows) {
    if (!row.runs.empty()) rows.push_back(make_result_json(results, row));
  }
  return format_json({{"schema_version", "1.0.0"},
                      {"metadata",
                       {{"version", kFormatVersion},
                        {"command", results.command},
                        {"tiletrace", get_program_version()},
                        {"kernel_version", get_kernel_version(results.device)},
                        {"device", results.device.name},
                        {"driver", results.device.driver},
                        {"whole_process", results.whole_process},
                        {"timeunit", "milliseconds"},
                        {"findings", results.findings}}},
                      {"results", rows}});
}

Baseline read_baseline(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    const Json json = Json::parse(file.get_text());
    const Json& metadata = json.at("metadata");
    if (metadata.at("version") != kFormatVersion) throw Error("metadata.version is not 1");
    if (metadata.at("command") != "bench") throw Error("metadata.command is not bench");
    Baseline baseline{metadata.at("device")};
    for (const Json& result : json.at("results")) {
      if (result.at("invalidity") == "correct")
        baseline.scenes.push_back(parse_baseline_scene(result));
    }
    return baseline;
  } catch (const std::exception& error) {
    throw Error({path}, fmt::format("not a file from `tiletrace bench --json`: {}", error.what()));
  }
}

}  // namespace tiletrace::tuning
