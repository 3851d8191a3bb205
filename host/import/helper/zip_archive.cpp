#include "host/import/helper/zip_archive.h"

#include <unzip.h>

#include <array>
#include <cstdio>

#include "host/support/percent_encoding.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

std::string normalize_name(std::string_view name) {
  while (name.starts_with('/')) name.remove_prefix(1);
  return to_lowercase(decode_percent_encoding(name));
}

}  // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path, std::string_view bytes)
    : path_(path), bytes_(bytes), handle_(nullptr, unzClose) {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* contents, int) -> void* {
    const auto& view = *static_cast<const std::string_view*>(contents);
    return fmemopen(const_cast<char*>(view.data()), view.size(), "rb");
  };
  handle_.reset(unzOpen2_64(&bytes_, &functions));
  if (!handle_) throw Error({path_}, "the file is truncated, or is not a ZIP archive");
  void* zip = handle_.get();
  for (int status = unzGoToFirstFile(zip); status == UNZ_OK; status = unzGoToNextFile(zip)) {
    std::array<char, 1024> name{};
    unzGetCurrentFileInfo64(zip, nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    offsets_.emplace(normalize_name(name.data()), unzGetOffset64(zip));
  }
}

std::string ZipArchive::read_entry(std::string_view name) {
  const auto found = offsets_.find(normalize_name(name));
  if (found == offsets_.end()) throw Error({path_}, "the archive lacks " + quote_excerpt(name));
  void* zip = handle_.get();
  std::string contents;
  int count = -1;
  if (unzSetOffset64(zip, found->second) == UNZ_OK && unzOpenCurrentFile(zip) == UNZ_OK) {
    std::array<char, 1 << 16> buffer;
    while ((count = unzReadCurrentFile(zip, buffer.data(), buffer.size())) > 0)
      contents.append(buffer.data(), count);
  }
  // Closing verifies the checksum.
  if (unzCloseCurrentFile(zip) != UNZ_OK || count < 0)
    throw Error({path_}, "the archive's entry " + quote_excerpt(name) + " is corrupt or encrypted");
  return contents;
}

}  // namespace tiletrace::model
