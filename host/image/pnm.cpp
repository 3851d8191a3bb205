// Netpbm graymaps and pixmaps, in the ASCII (P2, P3) and binary (P5, P6) encodings.
#include <fmt/core.h>

#include <algorithm>

#include "host/image/codecs.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

struct PnmFile {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t max_value = 0;
  size_t channel_count = 0;
  bool is_ascii = false;
  std::string_view samples;

  size_t get_texel_count() const { return size_t{width} * height; }
  bool is_16_bit() const { return max_value > UINT8_MAX; }
};

// Removes whitespace, comments and one decimal integer from the front of `text`.
int64_t consume_integer(std::string_view& text, const Location& location) {
  while (!text.empty() && (is_space(text[0]) || text[0] == '#')) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
  const size_t digit_count = std::ranges::find_if_not(text, is_digit) - text.begin();
  const std::optional<int64_t> value = parse_integer(text.substr(0, digit_count));
  if (!value) throw Error(location, "the PNM image is truncated or has an invalid number");
  text.remove_prefix(digit_count);
  return *value;
}

PnmFile parse_pnm(std::string_view bytes, const Location& location) {
  const char type = bytes[1];
  bytes.remove_prefix(2);
  const int64_t width = consume_integer(bytes, location);
  const int64_t height = consume_integer(bytes, location);
  const int64_t max_value = consume_integer(bytes, location);
  check_image_size(width, height, location);
  if (max_value < 1 || max_value > UINT16_MAX) {
    throw Error(location, fmt::format("the PNM maximum value {} is outside [1, 65535]", max_value));
  }
  PnmFile file{static_cast<uint32_t>(width), static_cast<uint32_t>(height),
               static_cast<uint32_t>(max_value), type == '3' || type == '6' ? 3U : 1U, type < '4'};
  // An ASCII sample takes at least a separator and a digit.
  const size_t sample_size = file.is_ascii || file.is_16_bit() ? 2 : 1;
  const size_t data_size = file.get_texel_count() * file.channel_count * sample_size;
  const bool has_crlf = bytes.starts_with("\r\n") && bytes.size() >= data_size + 2;
  const size_t separator_size = file.is_ascii ? 0 : 1 + has_crlf;
  if (bytes.size() < separator_size + data_size)
    throw Error(location, "the PNM image is truncated");
  file.samples = bytes.substr(separator_size);
  return file;
}

// Removes one sample from file.samples, and returns it clamped to the maximum value.
uint32_t consume_sample(PnmFile& file, const Location& location) {
  if (file.is_ascii)
    return std::min<int64_t>(consume_integer(file.samples, location), file.max_value);
  const uint8_t* data = get_unsigned_data(file.samples);
  file.samples.remove_prefix(file.is_16_bit() ? 2 : 1);
  return std::min<uint32_t>(file.is_16_bit() ? data[0] << 8 | data[1] : data[0], file.max_value);
}

}  // namespace

uint64_t read_pnm_decoded_size(std::string_view bytes, const Location& location) {
  const PnmFile file = parse_pnm(bytes, location);
  return (file.is_16_bit() ? sizeof(Vec4) : 4) * file.get_texel_count();
}

Bitmap decode_pnm(std::string_view bytes, const Location& location) {
  PnmFile file = parse_pnm(bytes, location);
  Bitmap bitmap{file.width, file.height};
  resize_prefaulted(bitmap.floats, file.is_16_bit() ? file.get_texel_count() : 0);
  resize_prefaulted(bitmap.bytes, file.is_16_bit() ? 0 : 4 * file.get_texel_count());
  const auto max_value = static_cast<float>(file.max_value);
  for (size_t i = 0; i < file.get_texel_count(); ++i) {
    float rgb[3];
    for (size_t k = 0; k < 3; ++k) {
      rgb[k] =
          k < file.channel_count ? to_float(consume_sample(file, location)) / max_value : rgb[0];
    }
    if (file.is_16_bit()) {
      bitmap.floats[i] = {rgb[0], rgb[1], rgb[2], 1};
      continue;
    }
    for (size_t k = 0; k < 3; ++k) bitmap.bytes[4 * i + k] = lrintf(rgb[k] * UINT8_MAX);
    bitmap.bytes[4 * i + 3] = UINT8_MAX;
  }
  return bitmap;
}

}  // namespace tiletrace
