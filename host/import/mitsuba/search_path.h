// The directories of a scene's <path> elements. The cost of a lookup does not grow with their
// count.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tiletrace::mitsuba {

class SearchPath {
 public:
  // The directory gets the highest priority.
  void add_directory(const std::filesystem::path& directory);

  // The directories that may contain the relative path `name`, highest priority first.
  std::vector<std::filesystem::path> find_candidates(std::string_view name);

 private:
  struct Directory {
    std::filesystem::path path;
    size_t priority = 0;
  };

  // A node of a trie over folded path components, whose children are added on demand.
  struct Node {
    // The paths that this relative path resolves to, each with its search directory.
    std::vector<std::pair<std::filesystem::path, const Directory*>> entries;
    size_t listed_count = 0;
    std::set<std::filesystem::path> listed_paths;  // canonical
    std::map<std::string, Node> children;
  };

  static Node& find_child(Node& node, std::string_view component);

  std::map<std::filesystem::path, Directory> directories_;  // by canonical path
  size_t next_priority_ = 0;
  Node root_;
};

}  // namespace tiletrace::mitsuba
