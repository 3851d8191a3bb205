// The parts of the arrays of a SceneData that a device must copy again.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "host/support/range_allocator.h"

namespace tiletrace {

class ChangedMemory {
 public:
  void add_range(const auto& array, IndexRange range) {
    if (range.count == 0) return;
    const size_t entry_size = sizeof(array[0]);
    ranges_.push_back({array.data(), range.offset * entry_size, range.count * entry_size});
  }

  void add_array(const auto& array) { add_range(array, {0, static_cast<uint32_t>(array.size())}); }

  // Calls function(offset, size), in bytes, for each changed range of the array at `data`.
  template <class Function>
  void for_each_range(const void* data, size_t size_bytes, const Function& function) const {
    // A range may be that of a freed array, whose address this one has taken.
    const auto covers_array = [&](const Range& r) {
      return r.data == data && r.size >= size_bytes;
    };
    if (std::ranges::any_of(ranges_, covers_array)) return function(0, size_bytes);
    for (const Range& range : ranges_) {
      if (range.data == data && range.offset + range.size <= size_bytes) {
        function(range.offset, range.size);
      }
    }
  }

 private:
  struct Range {
    const void* data;
    size_t offset;
    size_t size;
  };
  std::vector<Range> ranges_;
};

}  // namespace tiletrace
