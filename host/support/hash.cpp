#include "host/support/hash.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstring>

#include "host/support/files.h"

namespace tiletrace {

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string hash_to_hex(std::string_view bytes) {
  return fmt::format("{:016x}", hash_bytes(bytes));
}

std::string hash_file(const std::filesystem::path& path) {
  return hash_to_hex(MappedFile(path).get_text());
}

FileDigest compute_digest(std::string_view bytes) {
  constexpr char kZeroBlock[16] = {};
  FileDigest digest{bytes.size(), hash_to_hex(bytes)};
  for (size_t offset = 0; offset + sizeof(kZeroBlock) <= bytes.size();
       offset += sizeof(kZeroBlock)) {
    digest.zero_block_count += std::memcmp(&bytes[offset], kZeroBlock, sizeof(kZeroBlock)) == 0;
  }
  return digest;
}

}  // namespace tiletrace
