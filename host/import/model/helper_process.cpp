#include "host/import/model/helper_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include "host/import/model/protocol.h"
#include "host/support/files.h"
#include "host/support/libexec.h"
#include "host/support/memory.h"
#include "host/support/supervisor/worker.h"

namespace tiletrace::model {
namespace {

namespace fs = std::filesystem;

// After a larger file, a process would keep much memory, and its start-up time is negligible.
constexpr size_t kMaxFileSizeForReuse = 8 << 20;

// Returns 0 or an error number.
int spawn_program(const fs::path& program, int socket, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // A request to stop reaches the entire process group, and is for the parent to handle.
  sigset_t blocked_signals;
  sigemptyset(&blocked_signals);
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&blocked_signals, signal_number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::string name = program;
  char* const arguments[] = {name.data(), nullptr};
  const int error = posix_spawn(&pid, name.c_str(), &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

class HelperProcess {
 public:
  explicit HelperProcess(fs::path program) : program_(std::move(program)) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
      throw make_system_error(program_, "start the helper process");
    socket_ = FileDescriptor(sockets[0]);
    const FileDescriptor child_socket(sockets[1]);
    errno = spawn_program(program_, child_socket.get(), pid_);
    if (errno != 0) throw make_system_error(program_, "start the helper process");
  }

  ~HelperProcess() {
    if (pid_ > 0 && parent_pid_ == getpid()) kill_and_wait();
  }

  // False in a forked child, which inherits the pool.
  bool is_usable_as(const fs::path& program) const {
    return parent_pid_ == getpid() && program_ == program;
  }

  // Returns the encoded reply, or nothing if the process has exited.
  std::optional<std::string> send_request(const fs::path& path, std::string_view bytes,
                                          const HelperSettings& settings) const {
    const int socket = socket_.get();
    const timeval timeout{settings.timeout.count() / 1000, settings.timeout.count() % 1000 * 1000};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
    if (send_frame(socket, encode_request({path, settings.memory_limit_bytes})) &&
        send_frame(socket, bytes)) {
      if (auto reply = receive_frame(socket, settings.memory_limit_bytes)) return reply;
    }
    if (errno == EMSGSIZE)
      throw Error({path}, "the imported model is corrupt: invalid message size");
    if (errno != EAGAIN) return std::nullopt;
    throw Error({path},
                fmt::format("the importer's process did not finish within its timeout of {} s",
                            std::chrono::duration<double>(settings.timeout).count()));
  }

  // Returns the wait status.
  int kill_and_wait() {
    kill(pid_, SIGKILL);
    return wait_for_process(std::exchange(pid_, 0));
  }

 private:
  fs::path program_;
  FileDescriptor socket_;
  pid_t pid_ = 0;
  pid_t parent_pid_ = getpid();
};

class HelperPool {
 public:
  // Null if no process is idle.
  std::unique_ptr<HelperProcess> take_process(const fs::path& program) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [&](const auto& process) { return !process->is_usable_as(program); });
    if (idle_.empty()) return nullptr;
    std::unique_ptr<HelperProcess> process = std::move(idle_.back());
    idle_.pop_back();
    return process;
  }

  void add_process(std::unique_ptr<HelperProcess> process) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(process));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<HelperProcess>> idle_;
};

Model extract_model(const fs::path& path, std::string_view reply_bytes) {
  Reply reply;
  try {
    reply = decode_reply(reply_bytes);
  } catch (const Error& error) {
    throw Error({path}, std::string("the imported model is corrupt: ") + error.what());
  }
  if (!reply.error.empty()) throw Error(reply.error);
  return std::move(reply.model);
}

}  // namespace

HelperSettings get_helper_settings(size_t file_size) {
  static const fs::path program = find_libexec_file("tiletrace-import");
  static const uint64_t max_memory_bytes = get_memory_limit_bytes() / 4 * 3;
  return {program, std::chrono::seconds(60 + 5 * (file_size >> 20)),
          std::min(max_memory_bytes, (uint64_t{4} << 30) + 256 * uint64_t{file_size})};
}

Model read_in_helper(const fs::path& path, std::string_view bytes, const HelperSettings& settings) {
  static HelperPool pool;
  if (bytes.empty()) throw Error({path}, "the file is empty");
  std::unique_ptr<HelperProcess> process = pool.take_process(settings.program);
  std::optional<std::string> reply;
  if (process) reply = process->send_request(path, bytes, settings);
  // An earlier file may have caused a reused process to crash, so only a new one's crash counts.
  if (!reply) {
    process = std::make_unique<HelperProcess>(settings.program);
    reply = process->send_request(path, bytes, settings);
  }
  if (!reply) {
    throw Error({path}, fmt::format("the importer's process {}; the file is corrupt, or uses a "
                                    "feature that assimp cannot read",
                                    format_wait_status(process->kill_and_wait())));
  }
  Model model = extract_model(path, *reply);
  if (bytes.size() <= kMaxFileSizeForReuse) pool.add_process(std::move(process));
  return model;
}

}  // namespace tiletrace::model
