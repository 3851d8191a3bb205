// XXH3 hashes, for change detection. Their text form has 16 hexadecimal digits.
#pragma once

#include <filesystem>
#include <string>

namespace tiletrace {

uint64_t hash_bytes(std::string_view bytes);
std::string hash_to_hex(std::string_view bytes);
std::string hash_file(const std::filesystem::path& path);

struct FileDigest {
  uint64_t size = 0;
  std::string hash;
  uint64_t zero_block_count = 0;  // of aligned 16-byte blocks; lost data increases it

  bool operator==(const FileDigest&) const = default;
};

FileDigest compute_digest(std::string_view bytes);

}  // namespace tiletrace
