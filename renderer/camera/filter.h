// Pixel filters, applied by filter importance sampling. Each sample has weight 1 and belongs to one
// pixel, so tiles need no overlap.
#pragma once

#include "renderer/sampling/warp.h"

namespace tiletrace {

// Checkpoint fingerprints store these integers, so they must not change.
enum class FilterKind : uint8_t { Box = 0, Tent = 1, Gaussian = 2 };

struct Filter {
  FilterKind kind = FilterKind::Box;
  // In pixels: the radius of a box or tent, or a Gaussian's standard deviation.
  float width = 0.5F;
};

TT_GENERIC Real sample_tent(Real u) {
  return select(u < 0.5F, sqrtf(2 * u) - 1.0F, 1.0F - sqrtf(2.0F - 2 * u));
}

// Returns an offset from the pixel's center.
TT_GENERIC Vector2<Real> sample_filter(Filter filter, Vector2<Real> u) {
  using V = Vector2<Real>;
  if (filter.kind == FilterKind::Box) return V{2 * u.x - 1, 2 * u.y - 1} * filter.width;
  if (filter.kind == FilterKind::Tent) return V{sample_tent(u.x), sample_tent(u.y)} * filter.width;
  // The Box-Muller transform, truncated at four standard deviations.
  constexpr float kMassWithinCutoff = 0.99966454F;
  return sample_circle(u.y) * (filter.width * safe_sqrt(-2 * logf(1.0F - u.x * kMassWithinCutoff)));
}

}  // namespace tiletrace
