// Reading entire files, and writing them atomically.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "host/support/error.h"

namespace tiletrace {

// "PATH: cannot ACTION: REASON", from errno.
Error make_system_error(const std::filesystem::path& path, std::string_view action);

// Owns the result of open(), which is negative after a failure.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

// A regular file, mapped read-only. Anything else (a directory, a pipe, a device) is an Error.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view get_text() const { return {data_, size_}; }

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
};

// With Synced, the contents reach the disk before the file gets its name.
enum class Durability : uint8_t { Cached, Synced };

// Writes the sections under a temporary name beside `path`, then renames the file to `path`. A
// symbolic link at `path` is replaced, and its target is never modified.
void write_file(const std::filesystem::path& path, std::span<const std::string_view> sections,
                Durability durability = Durability::Cached);
void write_file(const std::filesystem::path& path, std::string_view bytes,
                Durability durability = Durability::Cached);

// Flushes a file's contents or a directory's entries to the disk.
void sync_path(const std::filesystem::path& path);

// Throws the Error that write_file would, without modifying `path`.
void check_writable(const std::filesystem::path& path);

// Whether `path` is a temporary file of write_file, as a killed process leaves it.
bool is_temporary_file(const std::filesystem::path& path);

// Whether a directory entry exists at `path`, even a dangling symbolic link.
bool has_entry(const std::filesystem::path& path);

// ".png" for "a/B.PNG".
std::string get_lowercase_extension(const std::filesystem::path& path);

}  // namespace tiletrace
