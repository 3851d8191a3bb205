// A forked process that serves its supervisor's items, and is killed when the supervisor exits.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <mutex>

#include "host/support/supervisor/channel.h"

namespace tiletrace {

// The worker's interface. Only one thread at a time may receive items; the rest is thread-safe.
class WorkerLink {
 public:
  explicit WorkerLink(int socket) : channel_(socket) {}

  // Blocks until the next item. On nullopt, the worker must finish its current items and return.
  std::optional<Message> receive_item();

  // Completes an item. Items may complete in any order.
  void send_reply(uint64_t id, std::string text) {
    send_message({Kind::Reply, id, std::move(text)});
  }

  // Sends a message that completes no item, such as a warning.
  void send_note(std::string text) { send_message({Kind::Note, 0, std::move(text)}); }

  // Reports an unrecoverable error to the supervisor, and exits the process.
  [[noreturn]] void exit_with_error(const std::exception& error);

 private:
  using Kind = Message::Kind;

  void send_message(const Message& message);

  MessageChannel channel_;
  std::mutex send_mutex_;
  bool is_ready_ = false;
};

// An uncaught exception is reported to the supervisor, and exits the process.
using WorkerMain = std::function<void(WorkerLink&)>;

// The supervisor's handle to a worker.
class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerMain& main);
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  MessageChannel& get_channel() { return *channel_; }

  // Closes the worker's input, and sets its is_stop_requested().
  void request_stop();

  // Returns the waitpid status.
  int kill_and_wait();

 private:
  pid_t pid_ = 0;
  std::unique_ptr<MessageChannel> channel_;
};

// Returns the waitpid status.
int wait_for_process(pid_t pid);

// "crashed with signal 11 (Segmentation fault)" or "exited with status 3"
std::string format_wait_status(int status);

}  // namespace tiletrace
