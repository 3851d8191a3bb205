// A thread-safe cache of values that are derived from immutable shared objects.
#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace tiletrace {

template <class Value>
class WeakCache {
 public:
  // make_value() runs without the lock, so it may run more than once for a source.
  template <class MakeValue>
  Value get_value(const std::shared_ptr<const void>& source, const MakeValue& make_value) {
    std::unique_lock lock(mutex_);
    if (const auto found = values_.find(source); found != values_.end()) return found->second;
    lock.unlock();
    Value value = make_value();
    lock.lock();
    return values_.try_emplace(source, std::move(value)).first->second;
  }

  void remove_expired() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(values_, [](const auto& entry) { return entry.first.expired(); });
  }

 private:
  std::mutex mutex_;
  std::map<std::weak_ptr<const void>, Value, std::owner_less<>> values_;
};

}  // namespace tiletrace
