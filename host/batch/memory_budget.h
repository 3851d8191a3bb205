// Bounds the memory that a stage of the pipeline holds.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace tiletrace {

class MemoryBudget {
 public:
  // Reserves a byte count for its lifetime.
  class Lease {
   public:
    Lease(MemoryBudget& budget, size_t bytes) : budget_(budget) {
      budget_.update_usage(1, 0, bytes_ = bytes);
    }
    ~Lease() { budget_.update_usage(-1, bytes_, 0); }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    void resize(size_t bytes) {
      budget_.update_usage(0, bytes_, bytes);
      bytes_ = bytes;
    }

   private:
    MemoryBudget& budget_;
    size_t bytes_;
  };

  explicit MemoryBudget(size_t bytes) : max_bytes_(bytes) {}

  // Two leases are always admitted, so that consecutive pipeline stages can overlap.
  bool has_capacity(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return is_within_limit(bytes);
  }

  void wait_for_capacity(size_t bytes) {
    std::unique_lock lock(mutex_);
    condition_.wait(lock, [&] { return is_within_limit(bytes); });
  }

  void wait_until_unused() {
    std::unique_lock lock(mutex_);
    condition_.wait(lock, [this] { return lease_count_ == 0; });
  }

 private:
  bool is_within_limit(size_t bytes) const {
    return lease_count_ < 2 || used_bytes_ + bytes <= max_bytes_;
  }

  void update_usage(int lease_count_delta, size_t old_bytes, size_t new_bytes) {
    const std::scoped_lock lock(mutex_);
    lease_count_ += lease_count_delta;
    used_bytes_ += new_bytes - old_bytes;
    condition_.notify_all();
  }

  size_t max_bytes_;
  size_t used_bytes_ = 0;
  int lease_count_ = 0;
  std::mutex mutex_;
  std::condition_variable condition_;
};

}  // namespace tiletrace
