// Path lookup that tolerates backslashes, quotes, letter case and underscores for spaces.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tiletrace {

// The components between slashes or backslashes, without enclosing quotes.
std::vector<std::string_view> split_path(std::string_view name);

// Decodes percent-encoding, normalizes Unicode and case, and replaces underscores with spaces.
std::string fold_name(std::string_view name);

// Empty if the path does not exist or cannot be resolved.
std::filesystem::path get_canonical_path(const std::filesystem::path& path);

// The entries' names. Empty if the directory cannot be listed.
std::vector<std::string> list_directory(const std::filesystem::path& directory);

// Lists each directory once. Exact names bypass the cache. Thread-safe.
class DirectoryCache {
 public:
  // The regular file at `components` below `path`, or an empty path.
  std::filesystem::path find_file(std::filesystem::path path,
                                  std::span<const std::string_view> components);

 private:
  using Listing = std::unordered_map<std::string, std::string>;  // folded name to entry name

  std::shared_ptr<const Listing> get_listing(const std::filesystem::path& directory);

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Listing>> listings_;  // by canonical path
  size_t entry_count_ = 0;
};

}  // namespace tiletrace
