#include "host/support/memory.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>

#include "host/support/cgroup.h"

namespace tiletrace {
namespace {

uint64_t read_cgroup_memory_limit() {
  uint64_t limit = UINT64_MAX;
  for (const std::filesystem::path& group : list_cgroup_directories("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      std::ifstream file(group / name);
      if (uint64_t value = 0; file >> value) limit = std::min(limit, value);
    }
  }
  return limit;
}

}  // namespace

uint64_t get_memory_limit_bytes() {
  static const uint64_t cgroup_limit = read_cgroup_memory_limit();
  struct sysinfo system_info {};
  rlimit address_space{};
  rlimit data_segment{};
  sysinfo(&system_info);
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data_segment);
  return std::min<uint64_t>({(system_info.totalram + system_info.totalswap) * system_info.mem_unit,
                             cgroup_limit, address_space.rlim_cur, data_segment.rlim_cur});
}

std::string format_byte_count(uint64_t byte_count) {
  return fmt::format("{:.2f} GiB", static_cast<double>(byte_count) / 0x1p30);
}

void check_allocation_size(std::string_view quantity, uint64_t byte_count, uint64_t max_byte_count,
                           const Location& location) {
  // The remaining quarter is for the decoders' buffers, the BVH and the film.
  const uint64_t limit = std::min(max_byte_count, get_memory_limit_bytes() / 4 * 3);
  if (byte_count <= limit) return;
  throw Error(location,
              fmt::format("{} is {}, which exceeds the limit of {}{}", quantity,
                          format_byte_count(byte_count), format_byte_count(limit),
                          limit < max_byte_count ? " (3/4 of the process's memory limit)" : ""));
}

}  // namespace tiletrace
