#include "host/support/supervisor/supervisor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/support/error.h"
#include "host/support/stop_signal.h"

namespace tiletrace {
namespace {

constexpr int kPollIntervalMilliseconds = 50;
constexpr double kShutdownTimeoutSeconds = 2;

}  // namespace

void Supervisor::submit(WorkItem item) {
  pending_.push_back(std::move(item));
  dispatch_items();
}

std::optional<WorkEvent> Supervisor::wait_for_event() {
  for (dispatch_items(); is_busy(); dispatch_items()) {
    if (std::optional<WorkEvent> event = poll_event(kPollIntervalMilliseconds)) return event;
  }
  return std::nullopt;
}

std::optional<WorkEvent> Supervisor::poll_event(int timeout_milliseconds) {
  dispatch_items();
  if (!is_busy()) return std::nullopt;
  std::optional<Message> message = worker_->get_channel().poll_message(timeout_milliseconds);
  if (message) return handle_message(std::move(*message));
  if (!worker_->get_channel().is_closed()) return check_timeouts();
  return handle_failure(WorkEvent::Kind::Failed,
                        "the worker " + format_wait_status(worker_->kill_and_wait()));
}

void Supervisor::dispatch_items() {
  if (is_stop_requested()) {
    if (worker_ && !shutdown_timer_) worker_->request_stop();
    if (!shutdown_timer_) shutdown_timer_ = Stopwatch();
    return;
  }
  while (!pending_.empty() &&
         in_flight_.size() < (isolated_retry_count_ > 0 ? 1 : max_in_flight_)) {
    if (!worker_) {
      worker_ = std::make_unique<WorkerProcess>(main_);
      is_ready_ = false;
    }
    if (in_flight_.empty()) item_timer_.restart();
    const WorkItem& item = in_flight_.emplace_back(std::move(pending_.front()));
    pending_.pop_front();
    worker_->get_channel().post_message({Message::Kind::Item, item.id, item.text});
  }
}

std::optional<WorkEvent> Supervisor::handle_message(Message message) {
  using enum Message::Kind;
  if (message.kind == Note) return WorkEvent{WorkEvent::Kind::Note, 0, std::move(message.text)};
  if (message.kind == Ready) {
    is_ready_ = true;
    item_timer_.restart();
    return std::nullopt;
  }
  if (message.kind == UsageFailure && !is_ready_) throw UsageError(message.text);
  if (message.kind != Reply)
    return handle_failure(WorkEvent::Kind::Failed, std::move(message.text));

  const auto item = std::ranges::find(in_flight_, message.id, &WorkItem::id);
  if (item == in_flight_.end()) throw std::logic_error("the worker replied to an unknown item");
  if (item == in_flight_.begin()) item_timer_.restart();
  in_flight_.erase(item);
  if (isolated_retry_count_ > 0) --isolated_retry_count_;
  return WorkEvent{WorkEvent::Kind::Reply, message.id, std::move(message.text)};
}

std::optional<WorkEvent> Supervisor::check_timeouts() {
  const double timeout_seconds = in_flight_.front().timeout_seconds;
  if (shutdown_timer_ && shutdown_timer_->get_seconds() > kShutdownTimeoutSeconds) worker_.reset();
  if (!worker_ || !is_ready_ || item_timer_.get_seconds() <= timeout_seconds) return std::nullopt;
  return handle_failure(WorkEvent::Kind::TimedOut,
                        fmt::format("timed out after {:.3g} s", timeout_seconds));
}

std::optional<WorkEvent> Supervisor::handle_failure(WorkEvent::Kind kind, std::string reason) {
  worker_.reset();
  if (is_stop_requested()) return std::nullopt;
  if (!is_ready_) throw Error(reason);
  const std::deque<WorkItem> interrupted = std::exchange(in_flight_, {});
  if (interrupted.size() > 1) {
    isolated_retry_count_ = interrupted.size();
    pending_.insert(pending_.begin(), interrupted.begin(), interrupted.end());
    return std::nullopt;
  }
  if (isolated_retry_count_ > 0) --isolated_retry_count_;
  return WorkEvent{kind, interrupted.front().id, std::move(reason)};
}

}  // namespace tiletrace
