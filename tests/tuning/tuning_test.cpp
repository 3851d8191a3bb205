#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "host/benchmark/report/plots.h"
#include "host/benchmark/tuning/results.h"
#include "host/benchmark/tuning/search.h"
#include "host/device/tuning_cache.h"
#include "host/support/files.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace::tuning {
namespace {

using S = LaunchSettings;
using Model = std::function<std::vector<double>(const S&)>;

TEST(Summary, IgnoresOneOutlier) {
  const Summary summary = summarize({10, 90, 11, 9, 10.5, 9.5});
  EXPECT_DOUBLE_EQ(summary.median, 10.25);
  EXPECT_NEAR(summary.robust_stddev, 1.4826 * 0.75, 1e-9);
  EXPECT_EQ(summary.max, 90);
}

TEST(Summary, SignificantDifferenceExceedsMarginAndNoise) {
  const Summary before = summarize({99.9, 100, 100.1});
  EXPECT_TRUE(is_significantly_greater(summarize({109.9, 110, 110.1}), before, 0.05));
  EXPECT_FALSE(is_significantly_greater(summarize({103.9, 104, 104.1}), before, 0.05));
  EXPECT_FALSE(is_significantly_greater(summarize({100, 110, 120}), before, 0.05));
}

TEST(TuningCache, ProvidesTheStreamCountWithoutAnOpenDevice) {
  const TemporaryDirectory state;
  setenv("XDG_STATE_HOME", state.get_path().c_str(), /*overwrite=*/1);
  EXPECT_EQ(get_max_stream_count({}), 2U);
  save_tuning(prepare_tuning_file({.name = "one"}), {.stream_count = 4});
  write_file(prepare_tuning_file({.name = "other"}), "corrupt");
  EXPECT_EQ(get_max_stream_count({}), 4U);
  EXPECT_EQ(get_max_stream_count({{"streams", 1}}), 1U);
}

TEST(Table, AlignsColumnsAndEscapesText) {
  const Table table{{"name", "x"}, {{"é\x1b", Cell(-1.25, 1)}, {" =a\"b", "-"}}};
  EXPECT_EQ(format_aligned_text(table), "name      x\né\\x1b  -1.2\n =a\"b     -\n");
  EXPECT_EQ(format_csv(table), "name,x\r\né\\x1b,-1.25\r\n\"' =a\"\"b\",\"'-\"\r\n");
}

TEST(Plots, HandleEmptyEqualAndUnplottableValues) {
  const PlotAxis log{"<x>", PlotAxis::Scale::Log2};
  for (const std::string& plot :
       {draw_xy_plot({}, log, {}),
        draw_xy_plot(log, {}, {{"<x>", {{1024, 0}, {0, 1}, {2, NAN}}, true}}),
        draw_bar_chart({{"<x>", Cell(0.0)}}), draw_heat_map({{"y", "a"}, {{"b", "<x>"}}}, "<x>")}) {
    for (const char* forbidden : {"nan", "inf", "<x>"}) {
      EXPECT_EQ(plot.find(forbidden), std::string::npos) << plot;
    }
  }
}

TEST(Row, FailsWhenItsImageDiffers) {
  Row row;
  row.add_run({.image_hash = "a"}, "a");
  EXPECT_TRUE(row.is_timed());
  row.add_run({.image_hash = "b"}, "a");
  EXPECT_EQ(row.runs.back().status, ImageMismatch);
  EXPECT_FALSE(row.is_timed());
}

// Simulates a device whose render times follow `model`, with multiplicative Gaussian noise.
struct Simulation {
  std::map<S, int> trial_counts;
  double clock = 0;
  SearchResult result;

  Simulation(const Model& model, double noise, unsigned seed, double budget = 150) {
    std::mt19937 random(seed);
    const auto time = [&](const S& settings) {
      ++trial_counts[settings];
      std::vector<double> seconds = model(settings);
      for (double& value : seconds) clock += value *= std::normal_distribution(1.0, noise)(random);
      return seconds;
    };
    result = search_settings({{&S::max_registers, {kDefaultValue, 32, 64, 96, 128}},
                              {&S::block_size, {kDefaultValue, 64, 256, 1024}}},
                             {time, [&] { return clock / budget; }});
  }
};

// The optimal max_registers is faster only at the optimal block_size.
std::vector<double> model_coupled_settings(const S& s) {
  if (s.block_size == 1024) return {};
  if (s.max_registers == 32) return {3};
  if (s.block_size == 64) return {s.max_registers == 96 ? 0.9 : 0.96};
  return {s.max_registers == 0 ? 1 : 1.05};
}

TEST(Search, FindsTheBestAndEliminatesSlowSettingsEarly) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Simulation run(model_coupled_settings, 0.005, seed);
    EXPECT_EQ(run.result.best_settings, (S{96, 64}));
    EXPECT_NEAR(run.result.time_ratio, 0.9, 0.01);
    EXPECT_EQ(run.trial_counts[S{32}], 1);
  }
}

TEST(Search, KeepsTheBuiltInSettingsOnATie) {
  int changed_count = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    changed_count +=
        Simulation([](const S&) { return std::vector{1.0}; }, 0.03, seed).result.best_settings !=
        S();
  }
  EXPECT_LE(changed_count, 3);
}

TEST(Search, RejectsSettingsThatSlowOneScene) {
  const auto model = [](const S& s) {
    return s == S() ? std::vector{1.0, 1.0} : std::vector{0.5, 1.1};
  };
  EXPECT_EQ(Simulation(model, 0.001, 1).result.best_settings, S());
}

TEST(Search, StaysWithinTheBudget) {
  const Simulation run(model_coupled_settings, 0.005, 1, 30);
  EXPECT_LE(run.clock, 33);
  EXPECT_TRUE(run.result.budget_exhausted);
  EXPECT_EQ(run.result.best_settings.block_size, 64U);
}

}  // namespace
}  // namespace tiletrace::tuning
