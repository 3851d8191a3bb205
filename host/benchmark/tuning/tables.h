// Tables of timing results.
#pragma once

#include "host/benchmark/report/table.h"
#include "host/benchmark/tuning/results.h"

namespace tiletrace::tuning {

// "default" for a value that the program chooses.
Cell make_setting_cell(const LaunchSetting& setting, uint32_t value);

// The timed rows of one scene, fastest first, and its failed rows with their errors.
Table make_ranking_table(const Results& results, size_t scene_index);
Table make_failure_table(const Results& results, size_t scene_index);

// Tables with a row for each scene of `bench`.
struct BenchTables {
  Table throughput, phases, settings, failures;
};
BenchTables make_bench_tables(const Results& results);

// Every row with all settings and metrics, for CSV.
Table make_csv_table(const Results& results);

}  // namespace tiletrace::tuning
