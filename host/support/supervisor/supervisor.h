// Processes items in a worker process, and restarts it after a failure, because a CUDA fault is
// unrecoverable within a process. The worker is forked and inherits the caller's data, so the
// calling process must be single-threaded (no TBB) and must never initialize CUDA.
#pragma once

#include <cmath>
#include <deque>

#include "host/support/stopwatch.h"
#include "host/support/supervisor/worker.h"

namespace tiletrace {

struct WorkItem {
  uint64_t id = 0;  // unique among the unfinished items
  std::string text;
  // Measured from when the worker is ready and all earlier items have finished.
  double timeout_seconds = INFINITY;
};

struct WorkEvent {
  enum class Kind { Reply, Note, Failed, TimedOut };
  Kind kind;
  uint64_t id;       // of the finished item; 0 for a note
  std::string text;  // the worker's message, or the failure reason
};

class Supervisor {
 public:
  // If a worker crashes or times out with several items in flight, each is retried in isolation.
  explicit Supervisor(WorkerMain main, size_t max_in_flight = 1)
      : main_(std::move(main)), max_in_flight_(max_in_flight) {}

  // Does not block.
  void submit(WorkItem item);

  // Blocks until the next event. Returns nullopt when all items have finished, or after
  // is_stop_requested(), which gives only the items in flight a grace period. If a worker fails
  // before it requests its first item, this throws its Error or UsageError.
  std::optional<WorkEvent> wait_for_event();

  // The same, but also returns nullopt after the timeout, so that a caller can poll several
  // workers.
  std::optional<WorkEvent> poll_event(int timeout_milliseconds);

  size_t get_unfinished_count() const { return pending_.size() + in_flight_.size(); }

 private:
  bool is_busy() const { return worker_ && !in_flight_.empty(); }
  void dispatch_items();
  std::optional<WorkEvent> handle_message(Message message);
  std::optional<WorkEvent> check_timeouts();
  std::optional<WorkEvent> handle_failure(WorkEvent::Kind kind, std::string reason);

  WorkerMain main_;
  size_t max_in_flight_;
  std::deque<WorkItem> pending_;
  std::deque<WorkItem> in_flight_;
  size_t isolated_retry_count_ = 0;  // items to retry one at a time, to identify the failing one
  std::unique_ptr<WorkerProcess> worker_;
  bool is_ready_ = false;
  Stopwatch item_timer_;
  std::optional<Stopwatch> shutdown_timer_;
};

}  // namespace tiletrace
