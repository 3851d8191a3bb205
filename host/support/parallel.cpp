#include "host/support/parallel.h"

#include <atomic>
#include <exception>
#include <mutex>

namespace tiletrace {

void run_in_parallel(size_t count, const std::function<void(size_t)>& task) {
  if (count == 1) return task(0);
  std::atomic<size_t> first_failed_index = count;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto run_and_catch = [&](size_t index) {
    if (index > first_failed_index) return;
    try {
      task(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > first_failed_index) return;
      first_failed_index = index;
      failure = std::current_exception();
    }
  };
  // Otherwise an exception in an enclosing loop would silently cancel this one.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(size_t{0}, count, run_and_catch, tbb::simple_partitioner(), context);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tiletrace
