// Advisory locks between processes. The kernel releases them when their process ends, however it
// ends. On a file system without fcntl locks, every attempt succeeds.
#pragma once

#include <filesystem>
#include <string_view>

#include "host/support/files.h"

namespace tiletrace {

// Byte-range locks on `directory`/.lock, held until the object is destroyed.
class DirectoryLock {
 public:
  explicit DirectoryLock(const std::filesystem::path& directory);

  // Exclusive, by case-insensitive name. Returns false if another process holds the name.
  bool try_lock_name(std::string_view name);
  // Shared among processes with an equal key. Returns false if a process holds another key.
  bool try_lock_key(std::string_view key);

 private:
  FileDescriptor file_;
};

// Exclusive use of a file that is replaced by renaming, through a hidden lock file beside it.
class FileLock {
 public:
  // Throws Error if another process holds the lock.
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  std::filesystem::path lock_path_;
  FileDescriptor file_;
};

}  // namespace tiletrace
