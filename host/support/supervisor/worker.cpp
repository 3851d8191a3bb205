#include "host/support/supervisor/worker.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "host/support/error.h"
#include "host/support/stop_signal.h"

namespace tiletrace {
namespace {

[[noreturn]] void run_worker(const WorkerMain& main, int socket, pid_t parent_pid) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent_pid) _exit(1);  // the parent exited before the prctl call
  catch_stop_signals();
  WorkerLink link(socket);
  try {
    main(link);
  } catch (const std::bad_alloc&) {
    link.exit_with_error(Error("out of memory"));
  } catch (const std::exception& error) {
    link.exit_with_error(error);
  }
  _exit(0);
}

Error make_start_error(int error_number) {
  return Error(fmt::format("cannot start a worker process: {}", std::strerror(error_number)));
}

}  // namespace

std::optional<Message> WorkerLink::receive_item() {
  if (!std::exchange(is_ready_, true)) send_message({Kind::Ready});
  return channel_.receive_message();
}

void WorkerLink::exit_with_error(const std::exception& error) {
  const bool is_usage_error = dynamic_cast<const UsageError*>(&error) != nullptr;
  send_message({is_usage_error ? Kind::UsageFailure : Kind::Failure, 0, error.what()});
  _exit(1);
}

void WorkerLink::send_message(const Message& message) {
  const std::scoped_lock lock(send_mutex_);
  channel_.send_message(message);
}

WorkerProcess::WorkerProcess(const WorkerMain& main) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    throw make_start_error(errno);
  channel_ = std::make_unique<MessageChannel>(sockets[0]);
  std::fflush(nullptr);
  // With an inherited SIG_IGN for SIGCHLD, waitpid would return no status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent_pid = getpid();
  pid_ = fork();
  const int fork_error = errno;
  if (pid_ == 0) {
    channel_.reset();
    run_worker(main, sockets[1], parent_pid);
  }
  close(sockets[1]);
  if (pid_ < 0) throw make_start_error(fork_error);
}

WorkerProcess::~WorkerProcess() {
  if (pid_ > 0) kill_and_wait();
}

void WorkerProcess::request_stop() {
  kill(pid_, SIGTERM);
  channel_->shutdown_writes();
}

int WorkerProcess::kill_and_wait() {
  kill(pid_, SIGKILL);
  return wait_for_process(std::exchange(pid_, 0));
}

int wait_for_process(pid_t pid) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return status;
}

std::string format_wait_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int signal_number = WTERMSIG(status);
  if (signal_number == SIGKILL) return "was killed (signal 9), possibly for lack of memory";
  return fmt::format("crashed with signal {} ({})", signal_number, strsignal(signal_number));
}

}  // namespace tiletrace
