// The log of a batch.
#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "host/batch/scene_result.h"
#include "host/support/files.h"
#include "host/support/value_parser.h"

namespace tiletrace {

// Appends one line for each scene to the first of log.jsonl, log.2.jsonl and so on that is new, or
// is a batch log that no running process has open.
class BatchLog {
 public:
  BatchLog(const std::filesystem::path& output_directory, Shard shard) {
    const std::string stem =
        shard.count == 1 ? "log" : fmt::format("log-{}-of-{}", shard.index, shard.count);
    path_ = output_directory / (stem + ".jsonl");
    for (int number = 2; !try_open(); ++number) {
      path_ = output_directory / fmt::format("{}.{}.jsonl", stem, number);
    }
  }

  const std::filesystem::path& get_path() const { return path_; }

  // One write for each line, so that a killed process leaves complete lines.
  void add(const SceneResult& result) {
    const std::string line = format_scene_result(result);
    const ssize_t written_size = write(file_.get(), line.data(), line.size());
    if (written_size == std::ssize(line)) return;
    if (written_size >= 0 &&
        ftruncate(file_.get(), lseek(file_.get(), 0, SEEK_END) - written_size) == 0) {
      errno = ENOSPC;  // the cause of a short write
    }
    throw make_system_error(path_, "write");
  }

 private:
  bool try_open() {
    if (has_entry(path_) &&
        !std::filesystem::is_regular_file(std::filesystem::symlink_status(path_)))
      return false;
    file_ = FileDescriptor(
        open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (file_.get() < 0) throw make_system_error(path_, "write");
    const MappedFile contents(path_);
    // A process lock does not pass to forked workers. Closing any descriptor of the file releases
    // it, so it is taken after the file has been mapped.
    if (lockf(file_.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES)) return false;
    constexpr std::string_view kLinePrefix = R"({"version":1,"time":)";
    const std::string_view text = contents.get_text();
    if (!kLinePrefix.starts_with(text.substr(0, kLinePrefix.size()))) return false;
    // A full disk or a power loss can leave an incomplete last line.
    if (text.empty() || text.ends_with('\n')) return true;
    return ftruncate(file_.get(), static_cast<off_t>(text.rfind('\n') + 1)) == 0;
  }

  std::filesystem::path path_;
  FileDescriptor file_;
};

}  // namespace tiletrace
