// Allocates index ranges of an array that can grow, and reuses the released ones.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

namespace tiletrace {

struct IndexRange {
  uint32_t offset = 0;
  uint32_t count = 0;
};

class RangeAllocator {
 public:
  // The indices below `reserved_count` are never allocated.
  explicit RangeAllocator(uint32_t reserved_count = 0) : end_(reserved_count) {}

  // The array size that covers all allocated ranges.
  uint32_t get_end() const { return end_; }

  IndexRange allocate(uint32_t count) {
    if (count == 0) return {};
    const auto found = std::ranges::find_if(
        free_ranges_, [count](const auto& range) { return range.second >= count; });
    if (found == free_ranges_.end()) return {std::exchange(end_, end_ + count), count};
    const auto [offset, free_count] = *found;
    free_ranges_.erase(found);
    if (free_count > count) free_ranges_[offset + count] = free_count - count;
    return {offset, count};
  }

  void release(IndexRange range) {
    if (range.count == 0) return;
    if (const auto next = free_ranges_.extract(range.offset + range.count)) {
      range.count += next.mapped();
    }
    if (auto previous = free_ranges_.lower_bound(range.offset); previous != free_ranges_.begin()) {
      if (--previous; previous->first + previous->second == range.offset) {
        range = {previous->first, previous->second + range.count};
        free_ranges_.erase(previous);
      }
    }
    if (range.offset + range.count == end_) {
      end_ = range.offset;
    } else {
      free_ranges_[range.offset] = range.count;
    }
  }

 private:
  uint32_t end_;
  std::map<uint32_t, uint32_t> free_ranges_;  // offset to count
};

}  // namespace tiletrace
