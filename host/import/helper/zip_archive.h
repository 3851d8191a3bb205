// Reads the entries of a ZIP archive in memory.
#pragma once

#include <map>
#include <memory>

#include "host/support/error.h"

namespace tiletrace::model {

class ZipArchive {
 public:
  // `bytes`, the contents of `path`, must outlive the archive.
  ZipArchive(const std::filesystem::path& path, std::string_view bytes);

  // Ignores letter case, percent-encoding and leading slashes. Throws Error for a missing entry.
  std::string read_entry(std::string_view name);

 private:
  const std::filesystem::path& path_;
  std::string_view bytes_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  std::map<std::string, uint64_t> offsets_;  // of the entries in the central directory
};

}  // namespace tiletrace::model
