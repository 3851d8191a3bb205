// Wall-clock time.
#pragma once

#include <chrono>

namespace tiletrace {

class Stopwatch {
 public:
  double get_seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  // Returns the elapsed seconds, and resets the start time.
  double restart() {
    const double elapsed = get_seconds();
    start_ = Clock::now();
    return elapsed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tiletrace
