// Portable float maps: a text header, then raw floats with the bottom row first.
#include <fmt/core.h>

#include <bit>
#include <sstream>

#include "host/image/codecs.h"

namespace tiletrace {
namespace {

static_assert(std::endian::native == std::endian::little);

struct PfmFile {
  int64_t width = 0;
  int64_t height = 0;
  size_t channel_count = 0;
  float scale = 0;  // negative for little-endian samples
  std::string_view samples;
};

PfmFile parse_pfm(std::string_view bytes, const Location& location) {
  constexpr size_t kMaxHeaderSize = 256;
  std::istringstream header{std::string(bytes.substr(0, kMaxHeaderSize))};
  std::string signature;
  PfmFile file;
  header >> signature >> file.width >> file.height >> file.scale;
  const int line_end = header.get();
  if (!header || file.scale == 0) throw Error(location, "the PFM header is corrupt");
  check_image_size(file.width, file.height, location);

  file.channel_count = signature == "PF" ? 3 : 1;
  const size_t data_size = file.width * file.height * file.channel_count * sizeof(float);
  file.samples = bytes.substr(header.tellg());
  if (line_end == '\r' && file.samples.size() > data_size) file.samples.remove_prefix(1);
  if (file.samples.size() < data_size) throw Error(location, "the PFM image is truncated");
  return file;
}

}  // namespace

uint64_t read_pfm_decoded_size(std::string_view bytes, const Location& location) {
  const PfmFile file = parse_pfm(bytes, location);
  return sizeof(Vec4) * file.width * file.height;
}

Bitmap decode_pfm(std::string_view bytes, const Location& location) {
  const PfmFile file = parse_pfm(bytes, location);
  const auto read_sample = [&file](size_t pixel, size_t channel) {
    const size_t index = pixel * file.channel_count + channel % file.channel_count;
    uint32_t bits = 0;
    memcpy(&bits, &file.samples[index * sizeof bits], sizeof bits);
    return uint_as_float(file.scale < 0 ? bits : __builtin_bswap32(bits)) * fabsf(file.scale);
  };
  Bitmap bitmap{static_cast<uint32_t>(file.width), static_cast<uint32_t>(file.height)};
  bitmap.is_linear = true;
  bitmap.floats.reserve(file.width * file.height);
  for (int64_t y = file.height - 1; y >= 0; --y) {
    for (int64_t pixel = y * file.width; pixel < (y + 1) * file.width; ++pixel) {
      bitmap.floats.push_back(
          {read_sample(pixel, 0), read_sample(pixel, 1), read_sample(pixel, 2), 1});
    }
  }
  return bitmap;
}

std::string encode_pfm(const Image& image) {
  std::string bytes = fmt::format("PF\n{} {}\n-1.0\n", image.width, image.height);
  size_t offset = bytes.size();
  bytes.resize(offset + image.pixels.size() * sizeof(Vec3));
  for (uint32_t y = image.height; y-- > 0;) {
    for (uint32_t x = 0; x < image.width; ++x, offset += sizeof(Vec3)) {
      memcpy(&bytes[offset], &image.at(x, y), sizeof(Vec3));
    }
  }
  return bytes;
}

}  // namespace tiletrace
