// Splits one iteration of a progressive render into tiles, and submits them.
#pragma once

#include "host/render/adaptive.h"

namespace tiletrace {

struct Iteration {
  Region region;
  const SampleCounts& old_counts;
  const SampleCounts& new_counts;
  Tile prototype;  // gives the seed, and the index of each pixel's first sample
};

// Submits the tiles that need the most samples first. After each launch, every pixel has a
// contiguous range of samples. `size` must have been reserved.
void submit_iteration(TileScheduler& scheduler, std::shared_ptr<const RenderJob> job,
                      const LaunchSize& size, const Iteration& iteration);

}  // namespace tiletrace
