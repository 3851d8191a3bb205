#include <turbojpeg.h>

#include <memory>

#include "host/image/codecs.h"

namespace tiletrace {
namespace {

constexpr int kQuality = 95;

using JpegHandle = std::unique_ptr<void, decltype(&tjDestroy)>;

// libjpeg-turbo reports harmless format violations as warnings, which are ignored. Truncated data
// is also only a warning, but it corrupts the image.
void check_decode_status(int status, const JpegHandle& handle, const Location& location) {
  if (status == 0) return;
  const std::string reason = tjGetErrorStr2(handle.get());
  // After a warning, the library reports a failed allocation as a warning too.
  if (reason.starts_with("Insufficient memory")) throw std::bad_alloc();
  if (tjGetErrorCode(handle.get()) == TJERR_FATAL || reason.find("remature end") != reason.npos) {
    throw Error(location, "cannot read the JPEG image: " + reason);
  }
}

// Adobe applications store CMYK values inverted.
void convert_cmyk_to_rgba(std::vector<uint8_t>& bytes) {
  for (size_t i = 0; i < bytes.size(); i += 4) {
    for (size_t channel = i; channel < i + 3; ++channel)
      bytes[channel] = (bytes[channel] * bytes[i + 3] + 127) / 255;
    bytes[i + 3] = 255;
  }
}

struct JpegHeader {
  int width = 0;
  int height = 0;
  int color_space = 0;
};

JpegHeader read_header(const JpegHandle& handle, std::string_view bytes, const Location& location) {
  if (!handle) throw std::bad_alloc();
  JpegHeader header;
  int subsampling = 0;
  const int status =
      tjDecompressHeader3(handle.get(), get_unsigned_data(bytes), bytes.size(), &header.width,
                          &header.height, &subsampling, &header.color_space);
  // The call fails if the sampling factors have no TJSAMP name, although the decoder supports them.
  if (subsampling >= 0) check_decode_status(status, handle, location);
  check_image_size(header.width, header.height, location, bytes.size());
  return header;
}

}  // namespace

uint64_t read_jpeg_decoded_size(std::string_view bytes, const Location& location) {
  const JpegHeader header = read_header({tjInitDecompress(), tjDestroy}, bytes, location);
  return uint64_t{4} * header.width * header.height;
}

Bitmap decode_jpeg(std::string_view bytes, const Location& location) {
  const JpegHandle handle(tjInitDecompress(), tjDestroy);
  const auto [width, height, color_space] = read_header(handle, bytes, location);
  const bool is_cmyk = color_space == TJCS_CMYK || color_space == TJCS_YCCK;
  Bitmap bitmap{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  resize_prefaulted(bitmap.bytes, size_t{4} * width * height);
  check_decode_status(
      tjDecompress2(handle.get(), get_unsigned_data(bytes), bytes.size(), bitmap.bytes.data(),
                    width, 0, height, is_cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS),
      handle, location);
  if (is_cmyk) convert_cmyk_to_rgba(bitmap.bytes);
  return bitmap;
}

std::string encode_jpeg(std::span<const uint8_t> rgb, uint32_t width, uint32_t height) {
  const JpegHandle handle(tjInitCompress(), tjDestroy);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  const int status = tjCompress2(handle.get(), rgb.data(), width, 0, height, TJPF_RGB, &data, &size,
                                 TJSAMP_444, kQuality, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, decltype(&tjFree)> guard(data, tjFree);
  if (status != 0) throw Error(std::string("cannot encode JPEG: ") + tjGetErrorStr2(handle.get()));
  return {data, data + size};
}

}  // namespace tiletrace
