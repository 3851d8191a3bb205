// The file is a Header, the renderer revision (since version 2), the fingerprint, each PixelSum,
// each FilmBlock, the background color if there is one, and a checksum of those.
#include "host/engine/checkpoint.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include "host/support/files.h"
#include "host/support/limits.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSignature = "tiletrace sums\r\n";
constexpr uint32_t kVersion = 2;

struct Header {
  std::array<char, kSignature.size()> signature;
  uint32_t version;
  uint32_t fingerprint_size;
  Region region;
  SampleRange range;
  float exposure;
  uint32_t tonemap;
  uint8_t has_alpha;
  uint8_t has_background;
  uint16_t needs_postprocessing;
};

static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Header) == 64 && sizeof(PixelSum) == 32 && sizeof(FilmBlock) == 12,
              "a new layout needs a new version");

template <class T>
std::string_view view_bytes(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

uint64_t compute_checksum(std::span<const std::string_view> sections) {
  uint64_t checksum = 0;
  for (const std::string_view bytes : sections) {
    checksum = XXH3_64bits_withSeed(bytes.data(), bytes.size(), checksum);
  }
  return checksum;
}

[[noreturn]] void throw_corrupt(const fs::path& path, const std::string& reason) {
  throw Error({path}, "the checkpoint is corrupt: " + reason);
}

Header read_header(const fs::path& path, std::string_view bytes) {
  if (bytes.empty()) throw Error({path}, "the file is empty, so it is not a checkpoint");
  if (!bytes.starts_with(kSignature)) throw Error({path}, "this is not a tiletrace checkpoint");
  Header header{};
  if (bytes.size() < sizeof(header)) throw_corrupt(path, "it is truncated");
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version < 1 || header.version > kVersion) {
    throw Error({path}, fmt::format("the checkpoint has version {}, and this program reads 1 to {}",
                                    header.version, kVersion));
  }
  for (const uint32_t size : {header.region.width, header.region.height}) {
    if (size > 0 && size <= limits::kMaxImageDimension) continue;
    throw_corrupt(path, fmt::format("its width or height {} is out of range", size));
  }
  return header;
}

}  // namespace

void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint) {
  const Film& film = checkpoint.film;
  const ImageWriteOptions& transform = checkpoint.write_options;
  Header header{{},
                kVersion,
                static_cast<uint32_t>(checkpoint.fingerprint.size()),
                film.region,
                checkpoint.range,
                transform.exposure,
                static_cast<uint32_t>(transform.tonemap),
                transform.alpha,
                transform.background.has_value(),
                checkpoint.needs_postprocessing};
  kSignature.copy(header.signature.data(), kSignature.size());
  std::string prefix(view_bytes(&header));
  prefix += view_bytes(&checkpoint.revision);
  std::vector<std::string_view> sections{prefix, checkpoint.fingerprint,
                                         view_bytes(film.sums.data(), film.sums.size()),
                                         view_bytes(film.blocks.data(), film.blocks.size())};
  if (transform.background) sections.push_back(view_bytes(&*transform.background));
  const uint64_t checksum = compute_checksum(sections);
  sections.push_back(view_bytes(&checksum));
  write_file(path, sections, Durability::Synced);
  sync_path(fs::absolute(path).parent_path());
}

Checkpoint read_checkpoint(const fs::path& path) {
  const MappedFile file(path);
  std::string_view remaining = file.get_text();
  const Header header = read_header(path, remaining);
  const auto consume_bytes = [&](size_t size) {
    if (remaining.size() < size) throw_corrupt(path, "it is truncated");
    remaining.remove_prefix(size);
    return std::string_view(remaining.data() - size, size);
  };
  const Region& region = header.region;
  const size_t revision_size = header.version == 1 ? 0 : sizeof(Checkpoint::revision);
  std::vector sections{
      consume_bytes(sizeof(Header) + revision_size), consume_bytes(header.fingerprint_size),
      consume_bytes(sizeof(PixelSum) * get_pixel_count(region)),
      consume_bytes(sizeof(FilmBlock) * count_blocks(region.width) * count_blocks(region.height))};
  if (header.has_background != 0) sections.push_back(consume_bytes(sizeof(Vec3)));
  const uint64_t checksum = compute_checksum(sections);
  if (remaining != view_bytes(&checksum)) throw_corrupt(path, "its checksum is wrong");

  Checkpoint checkpoint{
      std::string(sections[1]),
      header.range,
      {header.exposure, static_cast<Tonemap>(header.tonemap), header.has_alpha != 0},
      header.needs_postprocessing != 0,
      Film::make_progressive(region),
      0};
  std::memcpy(&checkpoint.revision, sections[0].data() + sizeof(Header), revision_size);
  std::memcpy(checkpoint.film.sums.data(), sections[2].data(), sections[2].size());
  std::memcpy(checkpoint.film.blocks.data(), sections[3].data(), sections[3].size());
  if (header.has_background != 0)
    std::memcpy(&checkpoint.write_options.background.emplace(), sections[4].data(), sizeof(Vec3));
  return checkpoint;
}

}  // namespace tiletrace
