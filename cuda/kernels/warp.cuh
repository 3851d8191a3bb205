// Warp-level primitives. Any block size is allowed, so a warp may have fewer than 32 lanes.
#pragma once

#include "renderer/integrator/wavefront.h"

namespace tiletrace {

struct Warp {
  uint32_t member_mask;  // mask of the lanes that exist

  __device__ Warp() {
    const uint32_t count = blockDim.x - (threadIdx.x & ~31U);
    member_mask = count >= 32 ? ~0U : (1U << count) - 1;
  }

  __device__ static bool is_leader() { return threadIdx.x % 32 == 0; }
  __device__ uint32_t get_lane_count() const { return __popc(member_mask); }
  __device__ uint32_t ballot(bool predicate) const { return __ballot_sync(member_mask, predicate); }

  // The number of lanes in `lane_mask` below this lane.
  __device__ static uint32_t get_rank(uint32_t lane_mask) {
    return __popc(lane_mask & ((1U << (threadIdx.x % 32)) - 1));
  }

  // Only the leader may call this. Adding the lane id (0) hides that the address is uniform, which
  // would make ptxas wrap the atomic in a warp reduction.
  template <class T>
  __device__ static T add_from_leader(T* counter, T addend) {
    uint32_t lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return atomicAdd(counter + lane, addend);
  }

  template <class T>
  __device__ T broadcast_from_leader(T value) const {
    return __shfl_sync(member_mask, value, 0);
  }
};

struct QueueSlots {
  uint32_t path;
  uint32_t shadow_ray;
};

// Reserves slots in both queues, with one atomic for the whole warp. Every lane must call this.
__device__ inline QueueSlots reserve_slots(const Warp& warp, QueueCounters* counters, bool path,
                                           bool shadow_ray) {
  const uint32_t path_mask = warp.ballot(path);
  const uint32_t shadow_ray_mask = warp.ballot(shadow_ray);
  unsigned long long packed_counts =
      __popc(path_mask) | (uint64_t{count_bits(shadow_ray_mask)} << 32);
  if (Warp::is_leader() && packed_counts != 0) {
    packed_counts =
        Warp::add_from_leader(reinterpret_cast<unsigned long long*>(counters), packed_counts);
  }
  packed_counts = warp.broadcast_from_leader(packed_counts);
  return {static_cast<uint32_t>(packed_counts) + Warp::get_rank(path_mask),
          static_cast<uint32_t>(packed_counts >> 32) + Warp::get_rank(shadow_ray_mask)};
}

// Distributes a queue's entries to idle lanes. The warp dequeues four entries per lane at once to
// reduce atomics, unless the queue is too short to occupy all warps that way.
class WorkQueueCursor {
 public:
  __device__ WorkQueueCursor(uint32_t* dequeued_count, uint32_t count)
      : dequeued_count_(dequeued_count), entry_count_(count) {}

  __device__ bool is_exhausted() const { return next_ >= entry_count_; }

  // Every lane must call this. Returns the lane's slot, or kInvalidIndex if it gets no entry.
  __device__ uint32_t dequeue(const Warp& warp, bool needs_work) {
    const uint32_t request_mask = warp.ballot(needs_work);
    if (next_ == end_ && !is_exhausted()) {
      const bool long_queue = entry_count_ - next_ > 8 * gridDim.x * blockDim.x;
      const uint32_t batch_size = long_queue ? 4 * warp.get_lane_count() : warp.get_lane_count();
      next_ = warp.broadcast_from_leader(
          Warp::is_leader() ? Warp::add_from_leader(dequeued_count_, batch_size) : 0);
      end_ = max(min(next_ + batch_size, entry_count_), next_);
    }
    const uint32_t slot = next_ + Warp::get_rank(request_mask);
    next_ = min(next_ + count_bits(request_mask), end_);
    return needs_work && slot < end_ ? slot : kInvalidIndex;
  }

 private:
  uint32_t* dequeued_count_;
  uint32_t entry_count_;
  uint32_t next_ = 0;
  uint32_t end_ = 0;
};

}  // namespace tiletrace
