// Parallel loops whose results and errors do not depend on thread timing.
#pragma once

#include <algorithm>
#include <vector>

#include "host/support/parallel.h"

namespace tiletrace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// Small sizes, so that short fuzzer inputs are split too.
constexpr size_t kBlockSize = 16;
constexpr size_t kTextChunkSize = 128;
#else
constexpr size_t kBlockSize = 1 << 14;      // items that one task handles
constexpr size_t kTextChunkSize = 1 << 18;  // bytes that one task parses
#endif

inline size_t get_block_count(size_t item_count) {
  return (item_count + kBlockSize - 1) / kBlockSize;
}

// Calls body(block, begin, end).
template <typename Body>
void for_each_block(size_t item_count, const Body& body) {
  run_in_parallel(get_block_count(item_count), [&](size_t block) {
    body(block, block * kBlockSize, std::min(item_count, (block + 1) * kBlockSize));
  });
}

template <typename Body>
void for_each_item(size_t item_count, const Body& body) {
  for_each_block(item_count, [&](size_t, size_t begin, size_t end) {
    for (size_t item = begin; item < end; ++item) body(item);
  });
}

template <typename Predicate>
bool any_of_items(size_t item_count, const Predicate& predicate) {
  std::vector<char> has_match(get_block_count(item_count));
  for_each_block(item_count, [&](size_t block, size_t begin, size_t end) {
    while (begin < end && !predicate(begin)) ++begin;
    has_match[block] = begin < end;
  });
  return std::ranges::count(has_match, 1) > 0;
}

}  // namespace tiletrace
