// Keeps the albedo tables of the previous build, so that an edit integrates only new ones.
#pragma once

#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace tiletrace {

class TableCache {
 public:
  // Discards the tables that were not requested since the previous call.
  void start_build() { previous_ = std::exchange(current_, {}); }

  // Thread-safe. `key` holds all parameters of the table; keys of different tables must differ.
  template <class BuildTable>
  std::vector<float> get_table(const std::vector<float>& key, const BuildTable& build_table) {
    const auto found = previous_.find(key);
    std::vector<float> table = found != previous_.end() ? found->second : build_table();
    const std::scoped_lock lock(mutex_);
    return current_[key] = std::move(table);
  }

 private:
  std::mutex mutex_;
  std::map<std::vector<float>, std::vector<float>> previous_, current_;
};

}  // namespace tiletrace
