#include "host/support/threads.h"

#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "host/support/cgroup.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// In cores. An unlimited quota reads "max" in v2 and -1 in v1.
double read_group_quota(const fs::path& group) {
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

}  // namespace

std::optional<uint32_t> read_cpu_quota(const fs::path& root) {
  double core_count = INFINITY;
  for (const fs::path& group : list_cgroup_directories("cpu", root)) {
    core_count = std::min(core_count, read_group_quota(group));
  }
  if (core_count > UINT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(std::ceil(core_count));
}

uint32_t resolve_thread_count(std::optional<uint32_t> requested) {
  const uint32_t limit = requested ? *requested : read_cpu_quota().value_or(UINT32_MAX);
  return std::min<uint32_t>(limit, tbb::info::default_concurrency());
}

void run_with_threads(std::optional<uint32_t> requested, const std::function<void()>& job) {
  tbb::task_arena(static_cast<int>(resolve_thread_count(requested))).execute(job);
}

}  // namespace tiletrace
