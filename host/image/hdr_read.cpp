// Decodes Radiance RGBE files. Each scanline may be uncompressed, or use either of the format's two
// run-length encodings. stb_image misreads the older one.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "host/image/codecs.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

using Rgbe = std::array<uint8_t, 4>;

// One half of the resolution line, such as "-Y 512".
struct Axis {
  bool is_vertical = false;
  bool is_reversed = false;  // relative to top-to-bottom and left-to-right order
  int64_t size = 0;

  size_t get_coordinate(size_t index) const { return is_reversed ? size - 1 - index : index; }
};

struct HdrFile {
  Axis outer;  // across scanlines
  Axis inner;  // along a scanline
  std::string_view data;

  int64_t get_width() const { return outer.is_vertical ? inner.size : outer.size; }
  int64_t get_height() const { return outer.is_vertical ? outer.size : inner.size; }
};

// Only LF ends a line, since the pixel data may begin with any byte.
std::string_view consume_header_line(std::string_view& bytes, const Location& location) {
  const size_t end = bytes.find('\n');
  if (end == std::string_view::npos) throw Error(location, "the HDR header is truncated");
  const std::string_view line = bytes.substr(0, end);
  bytes.remove_prefix(end + 1);
  return trim_whitespace(line);
}

std::optional<Axis> consume_axis(std::string_view& line) {
  const std::string_view name = consume_word(line);
  const std::optional<int64_t> size = parse_integer(consume_word(line));
  if (!size || (name != "-Y" && name != "+Y" && name != "-X" && name != "+X")) return std::nullopt;
  return Axis{name[1] == 'Y', name == "+Y" || name == "-X", *size};
}

HdrFile parse_hdr(std::string_view bytes, const Location& location) {
  const size_t file_size = bytes.size();
  for (std::string_view line; !(line = consume_header_line(bytes, location)).empty();) {
    if (line.starts_with("FORMAT=") && !line.ends_with("32-bit_rle_rgbe"))
      throw Error(location, "the HDR header has the unsupported " + quote_excerpt(line));
  }
  std::string_view resolution = consume_header_line(bytes, location);
  const std::optional<Axis> outer = consume_axis(resolution);
  const std::optional<Axis> inner = consume_axis(resolution);
  if (!outer || !inner || outer->is_vertical == inner->is_vertical)
    throw Error(location, "the HDR resolution line is corrupt");
  const HdrFile file{*outer, *inner, bytes};
  check_image_size(file.get_width(), file.get_height(), location, file_size);
  return file;
}

class ScanlineReader {
 public:
  ScanlineReader(std::string_view data, const Location& location)
      : remaining_(data), location_(location) {}

  void read_scanline(std::span<Rgbe> pixels) {
    constexpr size_t kMinEncodedLength = 8;
    const uint8_t* prefix = get_unsigned_data(remaining_);
    if (pixels.size() < kMinEncodedLength || remaining_.size() < sizeof(Rgbe) || prefix[0] != 2 ||
        prefix[1] != 2 || prefix[2] >= 128)
      return read_pixel_runs(pixels);
    take_bytes(sizeof(Rgbe));
    if (prefix[2] * 256U + prefix[3] != pixels.size()) throw_corrupt();
    for (size_t channel = 0; channel < sizeof(Rgbe); ++channel) read_channel_runs(pixels, channel);
  }

 private:
  // A count above 128 repeats the next byte count - 128 times. A lower one precedes literal bytes.
  void read_channel_runs(std::span<Rgbe> pixels, size_t channel) {
    while (!pixels.empty()) {
      const uint8_t code = *take_bytes(1);
      const bool is_run = code > 128;
      const size_t count = is_run ? code - 128 : code;
      if (count > pixels.size()) throw_corrupt();
      const uint8_t* values = take_bytes(is_run ? 1 : count);
      for (size_t i = 0; i < count; ++i) pixels[i][channel] = values[is_run ? 0 : i];
      pixels = pixels.subspan(count);
    }
  }

  // The pixel (1, 1, 1, n) repeats the previous one n times. Consecutive markers hold successively
  // more significant bytes of the count.
  void read_pixel_runs(std::span<Rgbe> pixels) {
    for (uint32_t shift = 0; !pixels.empty();) {
      Rgbe pixel;
      std::memcpy(pixel.data(), take_bytes(sizeof pixel), sizeof pixel);
      const bool is_marker = pixel[0] == 1 && pixel[1] == 1 && pixel[2] == 1;
      const size_t count = is_marker ? size_t{pixel[3]} << shift : 1;
      if (count > pixels.size() || shift > 24) throw_corrupt();
      shift = is_marker ? shift + 8 : 0;
      if (!is_marker) previous_ = pixel;
      std::ranges::fill(pixels.first(count), previous_);
      pixels = pixels.subspan(count);
    }
  }

  const uint8_t* take_bytes(size_t size) {
    if (size > remaining_.size()) throw Error(location_, "the HDR image is truncated");
    remaining_.remove_prefix(size);
    return get_unsigned_data(remaining_) - size;
  }

  [[noreturn]] void throw_corrupt() const {
    throw Error(location_, "the HDR image is corrupt: a run does not fit its scanline");
  }

  std::string_view remaining_;
  const Location& location_;
  Rgbe previous_{};
};

Vec4 convert_rgbe(Rgbe pixel) {
  constexpr int kExponentBias = 128 + 8;
  const float scale = pixel[3] == 0 ? 0 : std::ldexp(1.0F, pixel[3] - kExponentBias);
  return {scale * pixel[0], scale * pixel[1], scale * pixel[2], 1};
}

}  // namespace

uint64_t read_hdr_decoded_size(std::string_view bytes, const Location& location) {
  const HdrFile file = parse_hdr(bytes, location);
  return sizeof(Vec4) * file.get_width() * file.get_height();
}

Bitmap decode_hdr(std::string_view bytes, const Location& location) {
  const HdrFile file = parse_hdr(bytes, location);
  Bitmap bitmap{static_cast<uint32_t>(file.get_width()), static_cast<uint32_t>(file.get_height())};
  bitmap.is_linear = true;
  resize_prefaulted(bitmap.floats, size_t{bitmap.width} * bitmap.height);
  const size_t outer_stride = file.outer.is_vertical ? bitmap.width : 1;
  const size_t inner_stride = file.outer.is_vertical ? 1 : bitmap.width;
  ScanlineReader reader(file.data, location);
  std::vector<Rgbe> scanline(file.inner.size);
  for (int64_t line = 0; line < file.outer.size; ++line) {
    reader.read_scanline(scanline);
    Vec4* texels = &bitmap.floats[file.outer.get_coordinate(line) * outer_stride];
    for (size_t i = 0; i < scanline.size(); ++i)
      texels[file.inner.get_coordinate(i) * inner_stride] = convert_rgbe(scanline[i]);
  }
  return bitmap;
}

}  // namespace tiletrace
