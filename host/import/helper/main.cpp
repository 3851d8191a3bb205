// tiletrace-import: parses model files for its parent process. See host/import/model/protocol.h.
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "host/import/helper/readers.h"
#include "host/import/model/protocol.h"
#include "host/support/files.h"
#include "host/support/memory.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

// PR_SET_PDEATHSIG would fire when the spawning thread exits, although its process reuses this one.
// A forked child of the parent can keep the socket open, so the parent's id is checked too.
[[noreturn]] void exit_with_parent(pid_t parent_pid) {
  pollfd descriptor{STDIN_FILENO, POLLRDHUP, 0};
  while (poll(&descriptor, 1, 1000) <= 0 && getppid() == parent_pid) {
  }
  _exit(0);
}

void set_soft_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

Model read_model(Assimp::Importer& importer, const std::filesystem::path& path,
                 std::string_view bytes) {
  const std::string extension = get_lowercase_extension(path);
  if (extension == ".3mf") return read_3mf(path, bytes);
  if (extension == ".dae") return read_collada(importer, path, bytes);
  return read_with_assimp(importer, path, extension == ".fbx" ? skip_bom(bytes) : bytes);
}

std::string process_request(Assimp::Importer& importer, const Request& request,
                            std::string_view bytes) {
  try {
    return encode_reply({.model = read_model(importer, request.path, bytes)});
  } catch (const std::bad_alloc&) {
    return encode_reply(
        {format_location({request.path}, "out of memory; the importer's limit is " +
                                             format_byte_count(request.memory_limit_bytes))});
  } catch (const Error& error) {
    return encode_reply({error.what()});
  }
}

void serve_requests() {
  std::thread(exit_with_parent, getppid()).detach();
  set_soft_limit(RLIMIT_CORE, 0);
  while (const std::optional<std::string> header = receive_frame(STDIN_FILENO, UINT64_MAX)) {
    const Request request = decode_request(*header);
    const std::optional<std::string> bytes = receive_frame(STDIN_FILENO, UINT64_MAX);
    if (!bytes) return;
#ifndef __SANITIZE_ADDRESS__  // its shadow memory exceeds any limit
    set_soft_limit(RLIMIT_AS, request.memory_limit_bytes);
#endif
    // The importer is destroyed after the reply, since that takes a while.
    Assimp::Importer importer;
    send_frame(STDIN_FILENO, process_request(importer, request, *bytes));
    set_soft_limit(RLIMIT_AS, RLIM_INFINITY);
  }
}

}  // namespace
}  // namespace tiletrace::model

int main() {
  tiletrace::model::serve_requests();
  _exit(0);
}
