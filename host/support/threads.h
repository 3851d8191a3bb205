// The number of CPU threads that a job uses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

namespace tiletrace {

// The smallest CPU quota among the process's cgroup (v1 or v2) and its ancestors, rounded up to
// cores. `root` is the prefix of /proc and /sys.
std::optional<uint32_t> read_cpu_quota(const std::filesystem::path& root = "/");

// `requested`, or else the CPU quota; at most the number of cores in the affinity mask.
uint32_t resolve_thread_count(std::optional<uint32_t> requested);

// Runs `job` on the calling thread, in a TBB arena of resolve_thread_count(requested) threads.
void run_with_threads(std::optional<uint32_t> requested, const std::function<void()>& job);

}  // namespace tiletrace
