// Selects the film blocks that get more samples.
//
// A block's error is its variance divided by its sample count, so the total error falls fastest
// when counts are proportional to the standard deviation. Counts step between powers of two, where
// Sobol points are best stratified, and the steps that remove the most error per path come first.
#pragma once

#include <bit>

#include "host/render/film.h"

namespace tiletrace {

// Samples per pixel, for each block.
using SampleCounts = std::vector<uint32_t>;

inline uint32_t get_next_sample_count(uint32_t sample_count, uint32_t max_sample_count) {
  return max(sample_count, min(std::bit_ceil(sample_count + 1), max_sample_count));
}

// The expected relative mean squared error of the film with `counts`.
double estimate_error(const Film& film, const SampleCounts& counts);

// An iteration ends at whichever of the first two limits it reaches first.
struct IterationBudget {
  double mean_sample_count = 0;
  double error_reduction = 0;
  uint32_t max_sample_count = 0;  // of any pixel after the iteration
};

// Returns the counts after the next iteration. `planned` includes the samples in flight.
SampleCounts plan_adaptive_iteration(const Film& film, const SampleCounts& planned,
                                     const IterationBudget& budget);

}  // namespace tiletrace
