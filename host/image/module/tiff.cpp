#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "host/image/module/module.h"

namespace tiletrace {
namespace {

// The first image of a file in memory.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    tiff_.reset(TIFFClientOpenExt(
        "image", "r", this, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; },
        seek_offset, [](thandle_t) { return 0; },
        [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->bytes_.size(); },
        nullptr, nullptr, options.get()));
    if (!tiff_) throw_error();
  }

  TIFF* get() const { return tiff_.get(); }

  template <class T>
  T get_field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  [[noreturn]] void throw_error() const {
    throw std::runtime_error("cannot decode the TIFF image: " + error_);
  }

 private:
  static int record_error(TIFF*, void* file, const char*, const char* format, va_list arguments) {
    std::array<char, 256> message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    static_cast<TiffFile*>(file)->error_ = message.data();
    return 1;
  }

  static tmsize_t read_bytes(thandle_t handle, void* buffer, tmsize_t size) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    if (file.offset_ > file.bytes_.size()) return 0;
    const size_t count = file.bytes_.copy(static_cast<char*>(buffer), size, file.offset_);
    file.offset_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek_offset(thandle_t handle, toff_t offset, int origin) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    if (origin == SEEK_CUR) offset += file.offset_;
    if (origin == SEEK_END) offset += file.bytes_.size();
    return file.offset_ = offset;
  }

  std::string_view bytes_;
  toff_t offset_ = 0;
  std::string error_ = "the file is corrupt";
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

struct SampleLayout {
  uint32_t color_count;   // 1 or 3
  uint32_t sample_count;  // for each pixel
  uint32_t bit_count;     // for each sample
  bool is_float;
  // Whether read_samples supports the image. libtiff's conversion to RGBA supports all other kinds,
  // but it has only 8 bits and it premultiplies alpha.
  bool has_plain_samples;
  bool is_premultiplied;
};

SampleLayout read_layout(const TiffFile& file) {
  const auto photometric = file.get_field<uint16_t>(TIFFTAG_PHOTOMETRIC);
  const auto format = file.get_field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  SampleLayout layout{
      photometric == PHOTOMETRIC_RGB ? 3U : 1U, file.get_field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
      file.get_field<uint16_t>(TIFFTAG_BITSPERSAMPLE), format == SAMPLEFORMAT_IEEEFP};
  layout.has_plain_samples =
      (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_MINISBLACK) &&
      layout.sample_count >= layout.color_count &&
      (layout.is_float || format == SAMPLEFORMAT_UINT) &&
      (layout.bit_count == 16 || layout.bit_count == (layout.is_float ? 32 : 8));
  uint16_t extra_count = 0;
  const uint16_t* extra_kinds = nullptr;
  TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
  layout.is_premultiplied = extra_count > 0 && extra_kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  return layout;
}

float decode_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto significand = static_cast<float>((bits & 1023) | (exponent > 0 ? 1024 : 0));
  return std::ldexp(bits >> 15 != 0 ? -significand : significand, std::max(exponent, 1) - 25);
}

float decode_sample(const uint8_t* data, const SampleLayout& layout) {
  if (layout.bit_count == 32) {
    float value = 0;
    std::memcpy(&value, data, sizeof value);
    return value;
  }
  uint16_t bits = 0;
  std::memcpy(&bits, data, sizeof bits);
  return layout.is_float ? decode_half(bits) : static_cast<float>(bits) / 65535;
}

// Calls store(texel_index, channel, data) for each color and alpha sample, in strips or tiles.
template <class Store>
void read_samples(const TiffFile& file, const SampleLayout& layout, const Bitmap& bitmap,
                  const Store& store) {
  constexpr uint64_t kMaxPaddingSize = 64 << 20;
  TIFF* tiff = file.get();
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const bool is_planar = file.get_field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const size_t width = is_tiled ? file.get_field<uint32_t>(TIFFTAG_TILEWIDTH) : bitmap.width;
  const size_t height =
      is_tiled ? file.get_field<uint32_t>(TIFFTAG_TILELENGTH)
               : std::min(file.get_field<uint32_t>(TIFFTAG_ROWSPERSTRIP), bitmap.height);
  const size_t sample_size = layout.bit_count / 8;
  const size_t stride = sample_size * (is_planar ? 1 : layout.sample_count);
  const size_t max_size = kMaxPaddingSize + size_t{32} * bitmap.width * bitmap.height;
  if (width * height == 0 || width * height > max_size / stride) file.throw_error();
  std::vector<uint8_t> block(width * height * stride);

  const auto read_block = [&](size_t x, size_t y, uint32_t plane) {
    const tmsize_t size = std::ssize(block);
    return is_tiled
               ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), block.data(),
                                     size)
               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block.data(), size);
  };
  const auto copy_channel = [&](size_t x, size_t y, uint32_t channel) {
    const uint8_t* samples = block.data() + (is_planar ? 0 : channel * sample_size);
    for (size_t row = 0; row < std::min(height, bitmap.height - y); ++row) {
      for (size_t column = 0; column < std::min(width, bitmap.width - x); ++column) {
        store((y + row) * bitmap.width + x + column, channel == layout.color_count ? 3 : channel,
              samples + (row * width + column) * stride);
      }
    }
  };
  const uint32_t channel_count = std::min(layout.sample_count, layout.color_count + 1);
  for (size_t y = 0; y < bitmap.height; y += height) {
    for (size_t x = 0; x < bitmap.width; x += width) {
      for (uint32_t channel = 0; channel < channel_count; ++channel) {
        if ((is_planar || channel == 0) && read_block(x, y, channel) < 0) file.throw_error();
        copy_channel(x, y, channel);
      }
    }
  }
}

// Expands gray, divides by associated alpha, and mirrors the image to a top left origin.
template <class Sample>
void normalize_texels(const TiffFile& file, const SampleLayout& layout, const Bitmap& bitmap,
                      Sample* samples, float max_value) {
  const size_t row_size = size_t{4} * bitmap.width;
  for (Sample* texel = samples; texel < samples + row_size * bitmap.height; texel += 4) {
    if (layout.color_count == 1) texel[1] = texel[2] = texel[0];
    if (!layout.is_premultiplied || !(texel[3] > 0)) continue;
    for (int i = 0; i < 3; ++i) {
      const float value = texel[i] * max_value / texel[3];
      texel[i] = static_cast<Sample>(layout.is_float ? value : std::min(value, max_value));
    }
  }
  const auto orientation = file.get_field<uint16_t>(TIFFTAG_ORIENTATION);
  const bool flips_x = orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT;
  const bool flips_y = orientation == ORIENTATION_BOTLEFT || orientation == ORIENTATION_BOTRIGHT;
  for (size_t y = 0; y < bitmap.height; ++y) {
    Sample* row = samples + y * row_size;
    if (flips_y && y < bitmap.height / 2)
      std::swap_ranges(row, row + row_size, samples + (bitmap.height - 1 - y) * row_size);
    for (size_t x = 0; flips_x && x < bitmap.width / 2; ++x)
      std::swap_ranges(row + 4 * x, row + 4 * x + 4, row + row_size - 4 * (x + 1));
  }
}

ImageHeader read_header(std::string_view bytes) {
  const TiffFile file(bytes);
  const SampleLayout layout = read_layout(file);
  return {file.get_field<uint32_t>(TIFFTAG_IMAGEWIDTH),
          file.get_field<uint32_t>(TIFFTAG_IMAGELENGTH),
          layout.has_plain_samples && layout.bit_count > 8 ? 16U : 4U};
}

Bitmap decode_image(std::string_view bytes) {
  const TiffFile file(bytes);
  const SampleLayout layout = read_layout(file);
  Bitmap bitmap{file.get_field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                file.get_field<uint32_t>(TIFFTAG_IMAGELENGTH)};
  const size_t texel_count = size_t{bitmap.width} * bitmap.height;
  if (layout.has_plain_samples && layout.bit_count > 8) {
    bitmap.is_linear = layout.is_float;
    bitmap.floats.assign(texel_count, {0, 0, 0, 1});
    auto* samples = reinterpret_cast<float*>(bitmap.floats.data());
    read_samples(file, layout, bitmap, [&](size_t texel, uint32_t channel, const uint8_t* data) {
      samples[4 * texel + channel] = decode_sample(data, layout);
    });
    normalize_texels(file, layout, bitmap, samples, 1);
    return bitmap;
  }
  bitmap.bytes.assign(4 * texel_count, 255);
  if (layout.has_plain_samples) {
    read_samples(file, layout, bitmap, [&](size_t texel, uint32_t channel, const uint8_t* data) {
      bitmap.bytes[4 * texel + channel] = *data;
    });
    normalize_texels(file, layout, bitmap, bitmap.bytes.data(), 255);
  } else if (TIFFReadRGBAImageOriented(file.get(), bitmap.width, bitmap.height,
                                       reinterpret_cast<uint32_t*>(bitmap.bytes.data()),
                                       ORIENTATION_TOPLEFT, /*stop_on_error=*/1) == 0) {
    file.throw_error();
  }
  return bitmap;
}

}  // namespace

const ModuleCodec tiletrace_tiff_codec{read_header, decode_image};

}  // namespace tiletrace
