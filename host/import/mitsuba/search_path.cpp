#include "host/import/mitsuba/search_path.h"

#include <algorithm>

#include "host/import/directory_cache.h"

namespace tiletrace::mitsuba {

namespace fs = std::filesystem;

void SearchPath::add_directory(const fs::path& directory) {
  const fs::path canonical_path = get_canonical_path(directory);
  if (canonical_path.empty()) return;
  const auto [entry, is_new] = directories_.try_emplace(canonical_path);
  entry->second = {directory, next_priority_++};
  if (is_new) root_.entries.emplace_back(canonical_path, &entry->second);
}

SearchPath::Node& SearchPath::find_child(Node& node, std::string_view component) {
  for (; node.listed_count < node.entries.size(); ++node.listed_count) {
    const auto& [path, directory] = node.entries[node.listed_count];
    const fs::path canonical_path = get_canonical_path(path);
    if (!node.listed_paths.insert(canonical_path).second) continue;
    node.children[".."].entries.emplace_back(canonical_path.parent_path(), directory);
    for (const std::string& name : list_directory(canonical_path)) {
      node.children[fold_name(name)].entries.emplace_back(canonical_path / name, directory);
    }
  }
  return node.children[fold_name(component)];
}

std::vector<fs::path> SearchPath::find_candidates(std::string_view name) {
  // Up to this many directories are tried sequentially, without listing any.
  constexpr size_t kMaxCandidateCount = 16;
  Node* node = &root_;
  if (directories_.size() > kMaxCandidateCount) {
    for (const std::string_view component : split_path(name)) {
      if (component != "." && !node->entries.empty()) node = &find_child(*node, component);
    }
  }
  std::vector<const Directory*> matches;
  matches.reserve(node->entries.size());
  for (const auto& entry : node->entries) matches.push_back(entry.second);
  const size_t count = std::min(matches.size(), kMaxCandidateCount);
  std::ranges::partial_sort(matches, matches.begin() + static_cast<ptrdiff_t>(count),
                            std::greater(), &Directory::priority);
  std::vector<fs::path> candidates(count);
  for (size_t i = 0; i < count; ++i) candidates[i] = matches[i]->path;
  return candidates;
}

}  // namespace tiletrace::mitsuba
