#include "host/benchmark/tuning/search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/benchmark/report/summary.h"

namespace tiletrace::tuning {
namespace {

constexpr LaunchSettings kBuiltIn;

// Each iteration eliminates the candidates whose time exceeds the minimum by this ratio.
constexpr double kEliminationRatios[] = {1.08, 1.03, 1};
// The minimum relative gains that replace the incumbent and the built-in settings, respectively.
constexpr double kEliminationMargin = 0.004;
constexpr double kValidationMargin = 0.01;

constexpr size_t kMaxFinalistCount = 3;
constexpr int kMinValidationIterations = 3;
constexpr int kMaxValidationIterations = 11;
// The deadlines are fractions of the time budget.
constexpr double kEliminationDeadline = 0.75;
constexpr double kValidationDeadline = 0.92;

struct Candidate {
  LaunchSettings settings;
  std::vector<double> scores;  // for each run, the geometric mean of the scenes' seconds
  std::vector<std::vector<double>> scene_seconds;  // by scene, then by run
  // Interference only adds time, so the minimum is the best estimate from few runs.
  double min_score = INFINITY;
  bool is_valid = true;

  void measure_score(const SearchContext& context) {
    if (!is_valid) return;
    const std::vector<double> seconds = context.measure_seconds(settings);
    is_valid = !seconds.empty();
    scene_seconds.resize(seconds.size());
    double score = 1;
    for (size_t i = 0; i < seconds.size(); ++i) {
      scene_seconds[i].push_back(seconds[i]);
      score *= std::pow(seconds[i], 1.0 / seconds.size());
    }
    scores.push_back(score);
    min_score = is_valid ? std::min(min_score, score) : INFINITY;
  }
};

// The incumbent is the first candidate, and is never eliminated.
LaunchSettings run_successive_elimination(std::vector<Candidate> candidates,
                                          const SearchContext& context) {
  for (const double ratio : kEliminationRatios) {
    for (Candidate& candidate : candidates) {
      if (candidates.size() == 1 || context.get_budget_fraction() >= kEliminationDeadline) break;
      candidate.measure_score(context);
    }
    const double limit = ratio * std::ranges::min(candidates, {}, &Candidate::min_score).min_score;
    const auto is_slow = [&](const Candidate& candidate) { return candidate.min_score > limit; };
    candidates.erase(std::remove_if(candidates.begin() + 1, candidates.end(), is_slow),
                     candidates.end());
  }
  const bool is_improved =
      candidates.back().min_score * (1 + kEliminationMargin) < candidates[0].min_score;
  return (is_improved ? candidates.back() : candidates[0]).settings;
}

// Returns the sequence of incumbents. Settings interact, so it repeats until no axis improves.
std::vector<LaunchSettings> run_coordinate_descent(const Grid& grid, const SearchContext& context) {
  LaunchSettings initial;
  for (const Axis& axis : grid)
    initial = apply_axis_value(initial, axis, axis.values.front(), kBuiltIn);
  std::vector<LaunchSettings> incumbents{initial};
  std::set<LaunchSettings> visited{initial};
  for (size_t previous_count = 0; previous_count < incumbents.size();) {
    previous_count = incumbents.size();
    for (const Axis& axis : grid) {
      std::vector<Candidate> candidates{{incumbents.back()}};
      for (const uint32_t value : axis.values) {
        const LaunchSettings settings = apply_axis_value(incumbents.back(), axis, value, kBuiltIn);
        if (visited.insert(settings).second) candidates.push_back({settings});
      }
      const LaunchSettings best = run_successive_elimination(std::move(candidates), context);
      if (best != incumbents.back()) incumbents.push_back(best);
    }
  }
  return incumbents;
}

bool is_significantly_faster(const Candidate& candidate, const Candidate& built_in) {
  const auto is_slower = [](const std::vector<double>& a, const std::vector<double>& b) {
    return is_significantly_greater(summarize(a), summarize(b), kValidationMargin);
  };
  if (!candidate.is_valid || !built_in.is_valid) return false;
  for (size_t i = 0; i < built_in.scene_seconds.size(); ++i) {
    if (is_slower(candidate.scene_seconds[i], built_in.scene_seconds[i])) return false;
  }
  // Few runs can underestimate the noise, so the candidate must also be faster in 80% of them.
  const size_t run_count = built_in.scores.size();
  size_t loss_count = 0;
  for (size_t i = 0; i < run_count; ++i) loss_count += candidate.scores[i] >= built_in.scores[i];
  return 5 * loss_count <= run_count && is_slower(built_in.scores, candidate.scores);
}

}  // namespace

SearchResult search_settings(const Grid& grid, const SearchContext& context) {
  std::vector<LaunchSettings> incumbents = run_coordinate_descent(grid, context);
  SearchResult result{.budget_exhausted = context.get_budget_fraction() >= kEliminationDeadline};

  // The elimination's timings have selection bias, so validation measures the finalists again.
  std::vector<Candidate> candidates{{kBuiltIn}};
  for (; !incumbents.empty() && candidates.size() <= kMaxFinalistCount; incumbents.pop_back()) {
    if (incumbents.back() != kBuiltIn) candidates.push_back({incumbents.back()});
  }
  for (int i = 0; i < (candidates.size() > 1 ? kMaxValidationIterations : 1); ++i) {
    if (i >= kMinValidationIterations && context.get_budget_fraction() >= kValidationDeadline)
      break;
    for (Candidate& candidate : candidates) candidate.measure_score(context);
  }
  for (const Candidate& candidate : candidates) {
    if (!is_significantly_faster(candidate, candidates[0])) continue;
    const double ratio =
        summarize(candidate.scores).median / summarize(candidates[0].scores).median;
    if (ratio < result.time_ratio) result = {candidate.settings, ratio, result.budget_exhausted};
  }
  return result;
}

}  // namespace tiletrace::tuning
