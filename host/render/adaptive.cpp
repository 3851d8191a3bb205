#include "host/render/adaptive.h"

#include <tbb/task_arena.h>

#include <numeric>
#include <utility>

#include "host/support/array.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr float kNeighborWeight = 0.2F;
// This fraction of the mean variance is added to every block, so that one with no measured variance
// still gets enough samples to find a thin edge or a rare path.
constexpr float kVarianceFloor = 0.003F;
// Below 1, since noisy blocks tend to have longer paths, and extreme estimates are often outliers.
constexpr float kVarianceExponent = 0.75F;
constexpr int kStepsPerIteration = 3;
// The histogram also counts the steps of later iterations. Otherwise, when few blocks are noisy,
// the remaining budget would go to converged blocks.
constexpr int kHistogramStepCount = 10;
constexpr size_t kHistogramBlockCount = 16384;
constexpr size_t kBlocksPerTask = 16384;

// Steps are binned by priority, with 16 bins for each power of two.
constexpr uint32_t kBinShift = 19;
constexpr uint32_t kBinCount = 1U << (31 - kBinShift);

uint32_t get_priority_bin(float variance, uint32_t old_count, uint32_t new_count) {
  const float priority = variance / (static_cast<float>(old_count) * static_cast<float>(new_count));
  return std::bit_cast<uint32_t>(priority) >> kBinShift & (kBinCount - 1);
}

// One block's estimate is noisy. Unfiltered, it would stop the blocks that missed their bright
// paths, which biases the image toward black.
Array<float> filter_variances(const Film& film) {
  const size_t column_count = count_blocks(film.region.width);
  const size_t row_count = count_blocks(film.region.height);
  const size_t rows_per_task = 1 + kBlocksPerTask / column_count;
  const auto filter = [](float previous, float current, float next) {
    return (current + kNeighborWeight * (previous + next)) / (1 + 2 * kNeighborWeight);
  };
  Array<float> horizontal(film.blocks.size());
  std::vector<double> row_sums(row_count);
  for_each_index(row_count, rows_per_task, [&](size_t y) {
    const FilmBlock* row = &film.blocks[y * column_count];
    float previous = sqrtf(row[0].variance);
    float current = previous;
    double sum = 0;
    for (size_t x = 0; x < column_count; ++x) {
      const float next = sqrtf(row[std::min(x + 1, column_count - 1)].variance);
      horizontal[y * column_count + x] = filter(previous, current, next);
      previous = std::exchange(current, next);
      sum += row[x].variance;
    }
    row_sums[y] = sum;
  });
  const double total = std::accumulate(row_sums.begin(), row_sums.end(), 0.0);
  const float min_variance =
      kVarianceFloor * static_cast<float>(total / static_cast<double>(horizontal.size()));
  Array<float> variances(horizontal.size());
  for_each_index(row_count, rows_per_task, [&](size_t y) {
    const size_t up = y > 0 ? column_count : 0;
    const size_t down = y + 1 < row_count ? column_count : 0;
    for (size_t i = y * column_count; i < (y + 1) * column_count; ++i) {
      const float deviation = filter(horizontal[i - up], horizontal[i], horizontal[i + down]);
      variances[i] = powf(square(deviation) + min_variance, kVarianceExponent);
    }
  });
  return variances;
}

// The lowest priority bin within the budget, estimated from a uniform subset of the blocks.
uint32_t find_threshold_bin(const Film& film, const Array<float>& variances,
                            const SampleCounts& planned, const IterationBudget& budget) {
  std::vector<IterationBudget> bins(kBinCount);
  size_t stride = 1 + planned.size() / kHistogramBlockCount;
  while (std::gcd(stride, size_t{count_blocks(film.region.width)}) != 1) ++stride;
  double block_count = 0;
  for (size_t i = 0; i < planned.size(); i += stride, ++block_count) {
    uint32_t old_count = planned[i];
    for (int step = 0; step < kHistogramStepCount; ++step) {
      const uint32_t new_count = get_next_sample_count(old_count, budget.max_sample_count);
      IterationBudget& bin = bins[get_priority_bin(variances[i], old_count, new_count)];
      bin.mean_sample_count += new_count - old_count;
      bin.error_reduction += film.blocks[i].variance * (1.0 / old_count - 1.0 / new_count);
      old_count = new_count;
    }
  }
  double sample_count = 0;
  double reduction = 0;
  for (uint32_t bin = kBinCount - 1; bin > 1; --bin) {
    sample_count += bins[bin].mean_sample_count / block_count;
    reduction += bins[bin].error_reduction / block_count;
    if (sample_count >= budget.mean_sample_count || reduction >= budget.error_reduction) return bin;
  }
  return 1;  // the steps in bin 0 have zero priority
}

}  // namespace

double estimate_error(const Film& film, const SampleCounts& counts) {
  double sum = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    sum += film.blocks[i].variance / static_cast<float>(max(counts[i], 1U));
  }
  return sum / static_cast<double>(counts.size());
}

SampleCounts plan_adaptive_iteration(const Film& film, const SampleCounts& planned,
                                     const IterationBudget& budget) {
  SampleCounts counts = planned;
  tbb::this_task_arena::isolate([&] {
    const Array<float> variances = filter_variances(film);
    const uint32_t threshold_bin = find_threshold_bin(film, variances, planned, budget);
    for_each_index(counts.size(), kBlocksPerTask, [&](size_t i) {
      for (int step = 0; step < kStepsPerIteration; ++step) {
        const uint32_t new_count = get_next_sample_count(counts[i], budget.max_sample_count);
        if (get_priority_bin(variances[i], counts[i], new_count) < threshold_bin) return;
        counts[i] = new_count;
      }
    });
  });
  return counts;
}

}  // namespace tiletrace
