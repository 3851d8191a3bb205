// Pointer chasing: each load returns the address of the next, as in tree traversal.
#pragma once

#include "host/benchmark/probe/harness.h"
#include "host/support/array.h"

namespace tiletrace {

// Circular linked lists in random order, each in a separate contiguous memory range.
class PointerChains {
 public:
  PointerChains(uint32_t chain_count, uint32_t length, uint32_t words_per_element);

  // Each link is the index of the next.
  const Array<uint32_t>& get_links() const { return links_; }

  // The link that `thread` reaches after `step` loads. Threads are assigned to chains round-robin,
  // and `seed` selects their start positions.
  uint32_t get_link(uint32_t thread, uint32_t seed, uint32_t step = 0) const;
  // The sum of the links that `thread` loads, computed without traversing them.
  uint32_t compute_checksum(uint32_t thread, uint32_t seed, uint32_t step_count) const;

 private:
  uint32_t chain_count_;
  uint32_t length_;
  Array<uint32_t> order_;  // link indices in traversal order
  Array<uint32_t> links_;
};

struct ChaseTest {
  ProbeRow row;
  const PointerChains& chains;
  // Zero selects the device's default.
  uint32_t thread_count = 0;
  uint32_t step_count = 0;
};

// Calls `measure` for many short chains, then for a single chain at each working set size.
void for_each_chase(const std::function<void(const ChaseTest&)>& measure);

// The row name of the smallest working set of at least `bytes`, or else of the largest.
std::string get_working_set_row_name(size_t bytes);

constexpr size_t kLargestWorkingSet = size_t{512} << 20;

}  // namespace tiletrace
