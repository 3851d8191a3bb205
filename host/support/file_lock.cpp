#include "host/support/file_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "host/support/hash.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// Names lock offsets below this byte and keys those above it. The byte serializes try_lock_key.
constexpr off_t kKeyMutexOffset = off_t{1} << 62;

FileDescriptor open_lock_file(const fs::path& path) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (file.get() < 0) throw make_system_error(path, "create the lock file");
  return file;
}

// Open file description locks exclude other threads too, and survive closing other descriptors.
bool set_lock(const FileDescriptor& file, short type, off_t offset, int command = F_OFD_SETLK) {
  const struct flock range { .l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1 };
  return fcntl(file.get(), command, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

// A length of 0 extends to the largest offset.
bool is_locked(const FileDescriptor& file, off_t offset, off_t length) {
  struct flock range {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = length
  };
  return fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace

DirectoryLock::DirectoryLock(const fs::path& directory)
    : file_(open_lock_file(directory / ".lock")) {}

bool DirectoryLock::try_lock_name(std::string_view name) {
  return set_lock(file_, F_WRLCK, static_cast<off_t>(hash_bytes(to_lowercase(name)) >> 2));
}

bool DirectoryLock::try_lock_key(std::string_view key) {
  constexpr off_t kFirstOffset = kKeyMutexOffset + 1;
  const off_t index = 1 + static_cast<off_t>(hash_bytes(key) >> 3);
  set_lock(file_, F_WRLCK, kKeyMutexOffset, F_OFD_SETLKW);
  const bool available =
      !is_locked(file_, kFirstOffset, index) && !is_locked(file_, kFirstOffset + index + 1, 0);
  if (available) set_lock(file_, F_RDLCK, kFirstOffset + index);
  set_lock(file_, F_UNLCK, kKeyMutexOffset);
  return available;
}

FileLock::FileLock(const fs::path& path)
    : lock_path_(path.parent_path() /
                 (".tiletrace-" + hash_to_hex(path.filename().native()) + ".lock")) {
  // The previous holder may unlink the lock file between our open and our lock.
  struct stat opened {};
  struct stat current {};
  do {
    file_ = open_lock_file(lock_path_);
    if (!set_lock(file_, F_WRLCK, 0)) throw Error({path}, "the file is locked by another process");
    fstat(file_.get(), &opened);
  } while (lstat(lock_path_.c_str(), &current) != 0 || current.st_ino != opened.st_ino);
}

FileLock::~FileLock() { unlink(lock_path_.c_str()); }

}  // namespace tiletrace
