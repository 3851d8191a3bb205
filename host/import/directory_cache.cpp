#include "host/import/directory_cache.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "host/support/percent_encoding.h"
#include "host/support/text.h"

namespace tiletrace {

namespace fs = std::filesystem;

std::vector<std::string_view> split_path(std::string_view name) {
  std::vector<std::string_view> components;
  for (name = remove_quotes(trim_whitespace(name)); !name.empty();) {
    const size_t end = std::min(name.find_first_of("/\\"), name.size());
    if (end > 0) components.push_back(name.substr(0, end));
    name.remove_prefix(std::min(end + 1, name.size()));
  }
  return components;
}

std::string fold_name(std::string_view name) {
  std::string result = to_lowercase(decode_percent_encoding(name));
  uint8_t* normalized = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const uint8_t*>(result.data()), std::ssize(result), &normalized,
                   utf8proc_option_t(UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD));
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(normalized, std::free);
  if (size >= 0) result.assign(normalized, normalized + size);  // otherwise it is not UTF-8
  std::ranges::replace(result, '_', ' ');
  return result;
}

fs::path get_canonical_path(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path.empty() ? "." : path, ignored);
}

std::vector<std::string> list_directory(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::shared_ptr<const DirectoryCache::Listing> DirectoryCache::get_listing(
    const fs::path& directory) {
  // Bounds the memory of a batch that visits millions of directories.
  constexpr size_t kMaxEntryCount = 1 << 20;
  std::unique_lock lock(mutex_);
  if (const auto found = listings_.find(directory); found != listings_.end()) return found->second;
  lock.unlock();  // listing a network file system can be slow
  auto listing = std::make_shared<Listing>();
  for (const std::string& name : list_directory(directory)) {
    // Ties go to the first name in byte order, so that the result is deterministic.
    std::string& best = (*listing)[fold_name(name)];
    if (best.empty() || name < best) best = name;
  }
  lock.lock();
  if (entry_count_ > kMaxEntryCount) {
    listings_.clear();
    entry_count_ = 0;
  }
  // The cap keeps one huge directory from evicting itself.
  entry_count_ += std::min(listing->size() + 1, kMaxEntryCount / 4);
  return listings_[directory] = std::move(listing);
}

fs::path DirectoryCache::find_file(fs::path path, std::span<const std::string_view> components) {
  std::error_code ignored;
  for (std::string_view component : components) {
    std::shared_ptr<const Listing> listing;
    if (!fs::exists(path / component, ignored)) {
      listing = get_listing(get_canonical_path(path));
      const auto found = listing->find(fold_name(component));
      if (found == listing->end()) return {};
      component = found->second;
    }
    path /= component;
  }
  return fs::is_regular_file(path, ignored) ? path : fs::path();
}

}  // namespace tiletrace
