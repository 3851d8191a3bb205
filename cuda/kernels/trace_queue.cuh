// The loop of the persistent kernels that trace a queue of rays.
#pragma once

#include "cuda/kernels/warp.cuh"
#include "renderer/geometry/half_box_test.h"

namespace tiletrace {

// Idle lanes fetch new rays once a quarter of the warp is idle. With a lower threshold, ray setup
// costs more than the higher utilization saves.
template <Features F, class Rays>
__device__ void trace_queue(const Wavefront& wave) {
  const Warp warp;
  WorkQueueCursor cursor(Rays::get_cursor(wave), Rays::get_count(wave));
  TraversalStack<F> stack;
  Traversal<F, Rays::kQuery, HalfBoxTest> traversal;
  Rays ray;
  bool active = false;
  do {
    const uint32_t slot = cursor.dequeue(warp, !active);
    if (slot != kInvalidIndex) {
      const uint32_t path_index = get_path_index(Rays::get_origins(wave), slot);
      traversal.start(ray.load_ray(wave, slot), get_view_offsets<F>(wave, path_index).root_node);
      active = true;
    }
    const bool was_active = active;
    const uint32_t refill_threshold = cursor.is_exhausted() ? 0 : warp.get_lane_count() * 3 / 4;
    while (active) {
      active = traversal.step(wave.scene, stack);
      // Cheaper than a ballot. If the warp has diverged, it only refills early.
      if (!active || count_bits(__activemask()) <= refill_threshold) break;
    }
    if (was_active && !active) ray.store_result(wave, traversal.get_hit());
  } while (!cursor.is_exhausted() || warp.ballot(active) != 0);
}

}  // namespace tiletrace
