// The control groups whose resource limits apply to this process.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tiletrace {

// The directories of the process's cgroup and its ancestors, for v2 and for `controller` in v1.
// Some may not exist. `root` is the prefix of /proc and /sys.
std::vector<std::filesystem::path> list_cgroup_directories(const std::string& controller,
                                                           const std::filesystem::path& root = "/");

}  // namespace tiletrace
