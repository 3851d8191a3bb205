// Parallel loops on TBB.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <functional>

namespace tiletrace {

// Calls body(i) for each i below `count`, with about `grain_size` or more indices per task.
template <class Body>
void for_each_index(size_t count, size_t grain_size, const Body& body) {
  const auto run_range = [&body](const tbb::blocked_range<size_t>& range) {
    for (size_t i = range.begin(); i != range.end(); ++i) body(i);
  };
  const tbb::blocked_range<size_t> full_range(0, count, grain_size);
  if (count <= grain_size) {
    run_range(full_range);
  } else {
    tbb::parallel_for(full_range, run_range);
  }
}

// Calls task(0) to task(count - 1). If some throw, the one with the lowest index is rethrown.
void run_in_parallel(size_t count, const std::function<void(size_t)>& task);

template <class First, class Second>
void invoke_parallel_if(bool in_parallel, const First& first, const Second& second) {
  if (in_parallel) {
    tbb::parallel_invoke(first, second);
  } else {
    first();
    second();
  }
}

}  // namespace tiletrace
