#include "host/support/array.h"

#include <sys/mman.h>
#include <tbb/task_arena.h>

#include <cstdint>

#include "host/support/parallel.h"

namespace tiletrace {

void advise_huge_pages(void* data, size_t bytes) {
  const size_t alignment_offset = -reinterpret_cast<uintptr_t>(data) % kHugePageBytes;
  if (bytes < alignment_offset + kHugePageBytes) return;
  madvise(static_cast<char*>(data) + alignment_offset,
          (bytes - alignment_offset) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

void prefault_pages(void* data, size_t bytes) {
  constexpr size_t kPageBytes = 4096;
  constexpr size_t kPagesPerTask = 2;
  advise_huge_pages(data, bytes);
  // The caller may be the scheduler thread, and must not steal unrelated tasks while it waits.
  tbb::this_task_arena::isolate([&] {
    for_each_index(bytes / kHugePageBytes, kPagesPerTask, [&](size_t page_index) {
      char* start = static_cast<char*>(data) + page_index * kHugePageBytes;
      for (size_t offset = 0; offset < kHugePageBytes; offset += kPageBytes) start[offset] = 0;
    });
  });
}

}  // namespace tiletrace
