#include "host/support/cgroup.h"

#include <fstream>

namespace tiletrace {

std::vector<std::filesystem::path> list_cgroup_directories(const std::string& controller,
                                                           const std::filesystem::path& root) {
  std::vector<std::filesystem::path> directories;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH. The controllers are empty for v2.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const std::string list = "," + controllers.append(",");
    const bool is_version_1 = list.find("," + controller + ",") != std::string::npos;
    if (!is_version_1 && list != ",,") continue;
    // A container mounts its own group as the root, regardless of PATH.
    directories.push_back(root / "sys/fs/cgroup" / (is_version_1 ? controller : ""));
    for (const std::filesystem::path& name : std::filesystem::path(path).relative_path()) {
      directories.push_back(directories.back() / name);
    }
  }
  return directories;
}

}  // namespace tiletrace
