// An append/consume queue of 16-byte entries, with one atomic per entry or with the path queues'
// warp-aggregated atomics. job.counters points to one QueueCounters.
#include "cuda/kernels/probe_config.h"
#include "cuda/kernels/warp.cuh"

namespace tiletrace {
namespace {

__device__ uint32_t get_thread_index() { return blockIdx.x * kProbeBlockSize + threadIdx.x; }

__device__ QueueCounters* get_counters(const ProbeJob& job) {
  return reinterpret_cast<QueueCounters*>(job.counters);
}

// job.stride is 0, but prevents the compiler from aggregating a warp's atomics.
__device__ uint32_t increment_per_thread(const ProbeJob& job, uint32_t* counter) {
  return atomicAdd(counter + threadIdx.x * job.stride, 1);
}

template <class Reserve>
__device__ void append_entries(const ProbeJob& job, Reserve reserve) {
  for (uint32_t step = 0; step < job.step_count; ++step) {
    const uint32_t candidate = step * gridDim.x * kProbeBlockSize + get_thread_index();
    const bool is_active = is_enqueued(candidate);
    const uint32_t slot = reserve(is_active);
    if (is_active) write_entry(reinterpret_cast<Vec4*>(job.data), slot, {uint_as_float(candidate)});
  }
}

__device__ uint32_t consume_entry(const ProbeJob& job, uint32_t slot) {
  const Vec4 entry = read_entry(reinterpret_cast<const Vec4*>(job.data), slot);
  return float_as_uint(entry.x) + float_as_uint(entry.y) + float_as_uint(entry.z) +
         float_as_uint(entry.w);
}

}  // namespace

extern "C" __global__ void append_plain(const __grid_constant__ ProbeJob job) {
  append_entries(job, [&](bool is_active) {
    return is_active ? increment_per_thread(job, &get_counters(job)->path_count) : 0;
  });
}

extern "C" __global__ void append_by_warp(const __grid_constant__ ProbeJob job) {
  const Warp warp;
  append_entries(job, [&](bool is_active) {
    return reserve_slots(warp, get_counters(job), is_active, false).path;
  });
}

// The queue has job.step_count entries.
extern "C" __global__ void consume_plain(const __grid_constant__ ProbeJob job) {
  uint32_t* dequeued_count = &get_counters(job)->dequeued_path_count;
  uint32_t sum = 0;
  for (uint32_t slot = increment_per_thread(job, dequeued_count); slot < job.step_count;
       slot = increment_per_thread(job, dequeued_count)) {
    sum += consume_entry(job, slot);
  }
  job.results[get_thread_index()] = sum;
}

extern "C" __global__ void consume_by_warp(const __grid_constant__ ProbeJob job) {
  const Warp warp;
  WorkQueueCursor cursor(&get_counters(job)->dequeued_path_count, job.step_count);
  uint32_t sum = 0;
  while (!cursor.is_exhausted()) {
    const uint32_t slot = cursor.dequeue(warp, true);
    if (slot != kInvalidIndex) sum += consume_entry(job, slot);
  }
  job.results[get_thread_index()] = sum;
}

}  // namespace tiletrace
