// The per-format codecs behind read.h and write.h. Internal to this directory.
#pragma once

#include <span>
#include <string>

#include "host/image/image.h"
#include "host/support/error.h"

namespace tiletrace {

// Throws Error if the dimensions exceed the limits or are impossible for `file_size` bytes.
void check_image_size(int64_t width, int64_t height, const Location& location,
                      size_t file_size = SIZE_MAX);

bool is_tiff(std::string_view bytes);
bool is_avif(std::string_view bytes);

// The size of the decoded Bitmap, from the header alone. These call check_image_size.
uint64_t read_jpeg_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_webp_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_pfm_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_pnm_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_hdr_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_exr_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_module_decoded_size(std::string_view bytes, const Location& location);
uint64_t read_stb_decoded_size(std::string_view bytes, const Location& location);

// Decoders require a header that the matching function above accepted. They do not set has_alpha.
Bitmap decode_jpeg(std::string_view bytes, const Location& location);
Bitmap decode_webp(std::string_view bytes, const Location& location);
Bitmap decode_pfm(std::string_view bytes, const Location& location);
Bitmap decode_pnm(std::string_view bytes, const Location& location);
Bitmap decode_hdr(std::string_view bytes, const Location& location);
Bitmap decode_with_module(std::string_view bytes, const Location& location);
Bitmap decode_with_stb(std::string_view bytes, const Location& location);

// An infinite value usually overflowed a half float, so it becomes the largest half float, or the
// largest finite value in `texels` if that is larger. NaN and negative infinity become 0.
void replace_non_finite_values(std::span<Vec4> texels);

std::string encode_jpeg(std::span<const uint8_t> rgb, uint32_t width, uint32_t height);
std::string encode_hdr(const Image& image);
std::string encode_pfm(const Image& image);
std::string compress_zlib(std::string_view bytes);

inline const uint8_t* get_unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

}  // namespace tiletrace
