#include "host/support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// EINVAL means that the file system has nothing to flush.
bool sync_descriptor(const FileDescriptor& file) {
  return fsync(file.get()) == 0 || errno == EINVAL;
}

// A new file beside the target, removed again unless it is committed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& target) : target_(target) {
    std::error_code ignored;
    const fs::file_status status = fs::status(target, ignored);
    // /dev/stdout is a link into /proc, and resolves to a regular file when it is redirected.
    if (fs::exists(status) && (!fs::is_regular_file(status) ||
                               fs::read_symlink(target, ignored).native().starts_with("/proc/"))) {
      throw Error({target}, "cannot write: not a regular file");
    }
    const bool replaces_file = fs::exists(status) && !fs::is_symlink(target, ignored);
    if (replaces_file && access(target.c_str(), W_OK) != 0)
      throw make_system_error(target, "write");
    std::random_device random;
    path_ = target.parent_path() / fmt::format(".tiletrace-{:08x}{:08x}.tmp", random(), random());
    file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file_.get() < 0) throw make_system_error(target, "write");
    if (replaces_file) fs::permissions(path_, status.permissions(), ignored);
  }

  ~TemporaryFile() {
    if (!committed_) unlink(path_.c_str());
  }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw make_system_error(target_, "write");
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

  void commit(Durability durability) {
    // Network file systems report a full disk only on close.
    if ((durability == Durability::Synced && !sync_descriptor(file_)) ||
        close(file_.release()) != 0 || rename(path_.c_str(), target_.c_str()) != 0) {
      throw make_system_error(target_, "write");
    }
    committed_ = true;
  }

 private:
  fs::path target_;
  fs::path path_;
  FileDescriptor file_;
  bool committed_ = false;
};

}  // namespace

Error make_system_error(const fs::path& path, std::string_view action) {
  return {{path}, fmt::format("cannot {}: {}", action, std::generic_category().message(errno))};
}

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

MappedFile::MappedFile(const fs::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw make_system_error(path, "read");
  if (!S_ISREG(status.st_mode)) throw Error({path}, "cannot read: not a regular file");
  if (status.st_size == 0) return;
  void* mapped = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapped == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (mapped == MAP_FAILED) throw make_system_error(path, "read");
  data_ = static_cast<char*>(mapped);
  size_ = status.st_size;
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

void write_file(const fs::path& path, std::span<const std::string_view> sections,
                Durability durability) {
  TemporaryFile file(path);
  for (const std::string_view section : sections) file.append(section);
  file.commit(durability);
}

void write_file(const fs::path& path, std::string_view bytes, Durability durability) {
  write_file(path, {&bytes, 1}, durability);
}

void sync_path(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 || !sync_descriptor(file)) throw make_system_error(path, "sync");
}

void check_writable(const fs::path& path) { const TemporaryFile probe(path); }

bool is_temporary_file(const fs::path& path) {
  return path.filename().native().starts_with(".tiletrace-") && path.extension() == ".tmp";
}

bool has_entry(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::string get_lowercase_extension(const fs::path& path) {
  return to_lowercase(path.extension().native());
}

}  // namespace tiletrace
