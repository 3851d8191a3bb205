#include "host/image/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "host/image/codecs.h"
#include "host/image/exr.h"
#include "host/support/files.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The maximum is a blank 1-bit PNG: 8 pixels per byte, at deflate's maximum ratio of 1032.
constexpr uint64_t kMaxPixelsPerByte = 8 * 1032;

bool is_exr(std::string_view bytes) { return bytes.starts_with("\x76\x2F\x31\x01"); }

Bitmap decode_exr_bitmap(std::string_view bytes, const Location& location) {
  Image image = decode_exr(bytes, location);
  return {image.width, image.height, {}, std::move(image.pixels), /*is_linear=*/true};
}

void unpremultiply_colors(std::span<Vec4> texels) {
  for (Vec4& texel : texels) {
    if (texel.w > 0 && texel.w < 1) texel = with_w(xyz(texel) / texel.w, texel.w);
  }
}

struct Codec {
  uint64_t (*read_decoded_size)(std::string_view, const Location&);
  Bitmap (*decode)(std::string_view, const Location&);
};

Codec select_codec(std::string_view bytes) {
  if (is_exr(bytes)) return {read_exr_decoded_size, decode_exr_bitmap};
  if (bytes.starts_with("\xFF\xD8\xFF")) return {read_jpeg_decoded_size, decode_jpeg};
  if (bytes.starts_with("RIFF")) return {read_webp_decoded_size, decode_webp};
  if (is_tiff(bytes) || is_avif(bytes)) return {read_module_decoded_size, decode_with_module};
  if (bytes.starts_with("PF") || bytes.starts_with("Pf"))
    return {read_pfm_decoded_size, decode_pfm};
  if (bytes.starts_with("#?")) return {read_hdr_decoded_size, decode_hdr};
  for (const char* signature : {"P2", "P3", "P5", "P6"}) {
    if (bytes.starts_with(signature)) return {read_pnm_decoded_size, decode_pnm};
  }
  return {read_stb_decoded_size, decode_with_stb};
}

void check_header(std::string_view bytes, const Location& location) {
  check_allocation_size("the decompressed size of the image", read_decoded_size(bytes, location),
                        limits::kMaxDecompressedBytes, location);
}

bool has_alpha(const Bitmap& bitmap) {
  for (size_t i = 3; i < bitmap.bytes.size(); i += 4) {
    if (bitmap.bytes[i] != 255) return true;
  }
  return std::ranges::any_of(bitmap.floats, [](const Vec4& texel) { return texel.w < 1; });
}

}  // namespace

void check_image_size(int64_t width, int64_t height, const Location& location, size_t file_size) {
  const std::string prefix = fmt::format("the image is {}x{} pixels", width, height);
  if (width <= 0 || height <= 0) throw Error(location, prefix + ", which is empty");
  if (std::max(width, height) > limits::kMaxImageDimension ||
      static_cast<uint64_t>(width * height) > limits::kMaxImagePixels) {
    throw Error(location, fmt::format("{}; the limits are {} per side and {} in total", prefix,
                                      limits::kMaxImageDimension, limits::kMaxImagePixels));
  }
  if (width * height / kMaxPixelsPerByte > file_size) {
    throw Error(location, fmt::format("{}, too many for a file of {} bytes", prefix, file_size));
  }
}

void replace_non_finite_values(std::span<Vec4> texels) {
  constexpr float kMaxHalf = 65504;
  std::atomic<bool> has_non_finite = false;
  for_each_index(texels.size(), 65536, [&](size_t i) {
    if (!is_finite(xyz(texels[i])) || !std::isfinite(texels[i].w)) has_non_finite = true;
  });
  if (!has_non_finite) return;
  float max_value = kMaxHalf;
  for (const Vec4& texel : texels) {
    for (const float value : {texel.x, texel.y, texel.z}) {
      if (std::isfinite(value)) max_value = std::max(max_value, value);
    }
  }
  for (Vec4& texel : texels) {
    for (float* value : {&texel.x, &texel.y, &texel.z, &texel.w}) {
      if (!std::isfinite(*value)) *value = *value > 0 ? max_value : 0;
    }
  }
}

uint64_t read_decoded_size(std::string_view bytes, const Location& location) {
  if (bytes.starts_with("\xABKTX")) {
    throw Error(location,
                "KTX images are not supported; convert the image with "
                "'ktx extract IMAGE.ktx2 IMAGE.png' from Khronos's KTX-Software");
  }
  return select_codec(bytes).read_decoded_size(bytes, location);
}

Bitmap decode_bitmap(std::string_view bytes, const Location& location, ExrAlpha exr_alpha) {
  check_header(bytes, location);
  Bitmap bitmap = select_codec(bytes).decode(bytes, location);
  if (is_exr(bytes) && exr_alpha == ExrAlpha::Unpremultiply) unpremultiply_colors(bitmap.floats);
  if (bitmap.is_linear) replace_non_finite_values(bitmap.floats);
  bitmap.has_alpha = has_alpha(bitmap);
  return bitmap;
}

Bitmap read_bitmap(const std::filesystem::path& path) {
  return decode_bitmap(MappedFile(path).get_text(), {path}, ExrAlpha::Keep);
}

Image read_image(const std::filesystem::path& path) {
  const MappedFile file(path);
  check_header(file.get_text(), {path});
  if (is_exr(file.get_text())) return decode_exr(file.get_text(), {path});
  const Bitmap bitmap = select_codec(file.get_text()).decode(file.get_text(), {path});
  Image image(bitmap.width, bitmap.height);
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    const Vec4 texel = bitmap.get_texel(i);
    const Vec3 color = bitmap.is_linear ? xyz(texel)
                                        : Vec3{srgb_to_linear(texel.x), srgb_to_linear(texel.y),
                                               srgb_to_linear(texel.z)};
    image.pixels[i] = with_w(color * texel.w, texel.w);
  }
  return image;
}

}  // namespace tiletrace
